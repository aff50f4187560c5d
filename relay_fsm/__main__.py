from relay_fsm.cli.main import main

main()
