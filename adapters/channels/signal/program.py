"""The command that starts signal-cli."""

import os
import shutil
from pathlib import Path

from . import failures


def command_of(program: str) -> list[str]:
    """In place of `signal-cli.bat`, the Java that it would start.

    cmd.exe would read the arguments as commands, and limits the length of its list of jars.
    """
    libraries = Path(program).parent.parent / "lib"
    if not (program.lower().endswith(".bat") and any(libraries.glob("signal-cli*.jar"))):
        return [program]
    java_home = os.environ.get("JAVA_HOME", "").strip('"')
    java = shutil.which("java", path=os.path.join(java_home, "bin") if java_home else None)
    if java is None:
        raise failures.final("JavaMissing")
    options = ("--enable-native-access=ALL-UNNAMED", "-Dfile.encoding=UTF-8")
    return [java, *options, "-classpath", str(libraries / "*"), "org.asamk.signal.Main"]
