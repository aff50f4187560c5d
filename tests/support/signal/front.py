"""The stand-in's `signal-cli` program: flags, the account's lock, and sockets that it passes on.

It runs on the standard library alone, and ends when the test process hangs up on it.
"""

import argparse
import contextlib
import json
import os
import queue
import signal
import socket
import sys
import threading

orders = queue.SimpleQueue()


def parse(argv, version):
    parser = argparse.ArgumentParser("signal-cli", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"signal-cli {version}")
    parser.add_argument("-a", "--account")
    parser.add_argument("--scrub-log", action="store_true")
    parser.add_argument("--config")
    parser.add_argument("--log-file")
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--disable-send-log", action="store_true")
    commands = parser.add_subparsers(required=True, dest="command")
    commands.add_parser("link", allow_abbrev=False).add_argument("--name")
    daemon = commands.add_parser("daemon", allow_abbrev=False)
    daemon.add_argument("--socket")
    daemon.add_argument("--http")
    modes = ("on-start", "on-connection", "manual")
    daemon.add_argument("--receive-mode", choices=modes, default="on-start")
    daemon.add_argument("--no-receive-stdout", action="store_true")
    piped = commands.add_parser("jsonRpc", allow_abbrev=False)
    piped.add_argument("--receive-mode", choices=("on-start", "manual"), default="on-start")
    piped.set_defaults(socket=None, http=None, no_receive_stdout=True)
    flags = ["--ignore-attachments", "--ignore-stories"]
    if not version.startswith("0.13."):
        flags += ["--ignore-avatars", "--ignore-stickers"]
    for flag in flags:
        daemon.add_argument(flag, action="store_true")
        piped.add_argument(flag, action="store_true")
    options = parser.parse_args(argv)
    if options.command == "daemon" and not (options.socket or options.http):
        parser.error("the stand-in serves only --socket and --http")
    return options


def data_folder(options, spare):
    """Where signal-cli would look, unless a real one may keep its accounts there."""
    import pwd  # here, since the tests import this file on Windows too

    share = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    real_home = share == pwd.getpwuid(os.getuid()).pw_dir + "/.local/share"
    return spare if real_home else f"{options.config or share + '/signal-cli'}/data"


def account_file(folder):
    with contextlib.suppress(FileNotFoundError), open(f"{folder}/accounts.json") as file:
        for entry in json.load(file)["accounts"]:
            return f"{folder}/{entry['path']}"
    return None


def stored_link(folder):
    if path := account_file(folder):
        with open(path) as file:
            return json.loads(file.read() or "null")
    return None


def store(account, folder, link=None):
    name = account["number"][-6:]
    os.makedirs(f"{folder}/{name}.d", exist_ok=True)
    with open(f"{folder}/{name}", "w") as file:
        json.dump(link, file)
    entry = {"path": name, "environment": "LIVE", "number": account["number"]}
    with open(f"{folder}/accounts.json", "w") as file:
        json.dump({"accounts": [{**entry, "uuid": account["uuid"]}], "version": 2}, file)


def link(options, folder, ask):
    device = ask(step="start_link")["deviceLinkUri"]
    say(1, device)
    scan = ask(step="wait_for_scan", device=device)
    if "error" in scan:
        say(2, scan["error"])
        sys.exit(3)
    store(scan["account"], folder, {"device": device, "has_synced": False})
    if ask(step="first_sync")["fails"]:
        log(options, "WARN  SyncStorageJob - Failed to sync storage data")
    else:
        store(scan["account"], folder, {"device": device, "has_synced": True})
        if options.verbose:
            log(options, "DEBUG StorageHelper - Done syncing data with remote storage")
    say(1, f"Associated with: {scan['account']['number']}")


def lock_account(account, folder):
    import fcntl

    if not account_file(folder):
        store(account, folder)
    descriptor = os.open(account_file(folder), os.O_RDWR)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        say(2, "INFO  SignalAccount - Config file is in use by another instance, waiting…")
        fcntl.lockf(descriptor, fcntl.LOCK_EX)
        say(2, "INFO  SignalAccount - Config file lock acquired.")


def log(options, line):
    """With a log file, stderr gets no DEBUG lines."""
    if options.log_file:
        with open(options.log_file, "a") as file:
            print(line, file=file)
    if not (options.log_file and line.startswith("DEBUG")):
        say(2, line)


def say(descriptor, line):
    with contextlib.suppress(OSError):  # Java shrugs off a closed pipe
        os.write(descriptor, line.encode() + b"\n")


def obey(control):
    with contextlib.suppress(OSError):
        for order in map(json.loads, control.makefile("rb")):
            if "stdout" in order:
                say(1, order["stdout"])
            elif "stderr" in order:
                say(2, order["stderr"])
            elif "exit" in order:
                os._exit(order["exit"])
            else:
                orders.put(order)
    os._exit(0)


def listen(address, family, inner):
    try:
        server = socket.create_server(address, family=family)
    except OSError as error:
        sys.exit(f"Failed to bind socket: {error.strerror}")
    spawn(pass_on, server, inner)


def pass_on(server, inner):
    while True:
        client, _ = server.accept()
        if client.family == socket.AF_INET:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        daemon = socket.socket(socket.AF_UNIX)
        daemon.connect(inner)
        spawn(copy, client, daemon)
        spawn(copy, daemon, client)


def serve_pipes(inner):
    """Until the input closes."""
    daemon = socket.socket(socket.AF_UNIX)
    daemon.connect(inner)

    def answer():
        for line in daemon.makefile():
            say(1, line.rstrip())

    spawn(answer)
    for line in sys.stdin.buffer:
        daemon.sendall(line)
    os._exit(0)


def copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def spawn(function, *args):
    threading.Thread(target=function, args=args, daemon=True).start()


def main(control_path, *argv):
    control = socket.socket(socket.AF_UNIX)
    control.connect(control_path)

    def ask(**question):
        control.sendall(json.dumps(question).encode() + b"\n")
        return orders.get()

    spawn(obey, control)
    world = ask(argv=argv, pid=os.getpid(), environment=dict(os.environ))
    options = parse(argv, world["version"])
    folder = data_folder(options, world["spare_data"])
    if options.command == "link":
        link(options, folder, ask)
        return
    opened = ask(step="open", link=stored_link(folder))
    account = opened["account"]
    if options.account and options.account != (account and account["number"]):
        sys.exit(f"User {options.account} is not registered.")
    if options.account and opened["is_outdated"]:
        sys.exit(f"Error while checking account {options.account}: [499] ")
    if account:
        lock_account(account, folder)

    host, _, port = (options.http or ":0").rpartition(":")
    inner = ask(
        step="serve",
        multi_account=not options.account,
        receive_mode=options.receive_mode,
        port=int(port),
        attachments=None
        if options.ignore_attachments
        else f"{os.path.dirname(folder)}/attachments",
        prints=not options.no_receive_stdout,
    )
    if options.command == "jsonRpc":
        serve_pipes(inner["socket"])
    if options.socket:
        os.makedirs(os.path.dirname(options.socket), 0o700, exist_ok=True)
        listen(options.socket, socket.AF_UNIX, inner["socket"])
    if options.http:
        listen((host, int(port)), socket.AF_INET, inner["http"])
    say(2, f"INFO  DaemonCommand - Started daemon on: {options.socket or options.http}")
    signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
