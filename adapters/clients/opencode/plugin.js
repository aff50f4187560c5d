// relay-fsm's plugin for OpenCode. `relay-fsm disconnect opencode` removes it.
// It carries events to the relay's process, and that process's calls back, one JSON line each.
// Whatever fails here, OpenCode carries on as if the relay were not installed.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const { command, home, events } = SETTINGS;
const MOST_UNREAD = 64 * 1024 * 1024; // bytes, after which the process counts as stuck

const clients = new Map(); // by folder, since one OpenCode can have several open
const ignore = () => {};
let relay;

function start() {
  const child = spawn(command[0], [...command.slice(1), ...process.argv.slice(2)], {
    env: { SIGNAL_CC_HOME: home, ...process.env },
    stdio: ["pipe", "pipe", "ignore"],
    detached: true, // out of reach of the terminal's signals; it ends when its input does
    windowsHide: true,
  });
  const forget = () => relay === child && (relay = undefined);
  child.on("error", forget).on("exit", forget).unref();
  child.stdin.on("error", ignore);
  createInterface({ input: child.stdout })
    .on("error", ignore)
    .on("line", (line) => call(child, line).catch(ignore));
  return child;
}

function write(child, message) {
  if (child.stdin.writableLength > MOST_UNREAD) child.kill("SIGKILL");
  else child.stdin.write(JSON.stringify(message) + "\n");
}

async function call(child, line) {
  const { id, folder, request } = JSON.parse(line);
  // The typed client has no call for questions, but its transport reaches every route.
  const { response, data } = await clients.get(folder)._client.request(request);
  write(child, { id, status: response.status, body: data });
}

export const RelayFsm = async ({ client, directory: folder }) => {
  clients.set(folder, client);
  const carry = async (type, properties) => {
    // Only a prompt or a request starts the process, so one that keeps failing costs little.
    if (type === "chat.message" || type.endsWith(".asked")) relay ??= start();
    if (relay && events.includes(type)) write(relay, { folder, type, properties });
  };
  return {
    "chat.message": async (_, message) => carry("chat.message", message).catch(ignore),
    event: async ({ event }) => carry(event.type, event.properties).catch(ignore),
  };
};
