# shellcheck shell=sh disable=SC2034,SC2154
# Which Python runs relay-fsm. Sourced with $root, the plugin's folder, and $data, the folder that
# the client keeps for it. It is on every prompt's path, so it forks nothing.
#
# Sets $python, which may not exist. If that is the plugin's own environment, also sets $builds,
# the folder for this version's builds.

python='' builds=''
if [ -n "${SIGNAL_CC_PYTHON-}" ]; then
    python=$SIGNAL_CC_PYTHON
    remedy="SIGNAL_CC_PYTHON names no program."
elif [ -r "$root/interpreter" ]; then # see marketplace.py
    IFS= read -r python <"$root/interpreter"
    remedy="the Python that it was installed in is gone. Install it again, and run relay-fsm setup."
elif [ -x "$root/.venv/bin/python" ] || [ -z "$data" ]; then
    python=$root/.venv/bin/python
    remedy="it has no Python environment. Run make in its folder, or set SIGNAL_CC_PYTHON."
else
    version=unknown
    while IFS='"' read -r _ key _ value _; do
        [ "$key" != version ] || version=$value
    done <"$root/.claude-plugin/plugin.json"
    builds=$data/versions/$version
    python=$builds/ready/bin/python
fi
