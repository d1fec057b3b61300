// The script that starts a Node worker. Its argument is the socket to the runtime.

import { Socket } from "node:net";
import { Calls } from "./calls.mjs";
import { load } from "./loading.mjs";

const PATIENCE_MS = 500;

// Taken now, since the suite's code may replace them, as fake timers do.
const { setTimeout, clearTimeout } = globalThis;
const exit = process.exit.bind(process);

if (parseInt(process.versions.node) < 20) {
  console.error(`evalspec's worker needs Node 20 or later, and this is ${process.version}`);
  exit(1);
}

const channel = new Socket({ fd: Number(process.argv.pop()) });
let variables = { ...process.env };
let calls = null;
let unfinished = "";

function send(reply) {
  if (!("seconds" in reply || "needs_cpu" in reply)) {
    // User code may load keys of its own, and the runtime must know them to mask them.
    const changed = Object.entries(process.env).filter(([name, value]) => variables[name] !== value);
    variables = { ...process.env };
    reply.variables = Object.fromEntries(changed);
  }
  // The value is JSON already. Each reply leaves at once, since the next call may never give way.
  const { value, ...rest } = reply;
  const line = JSON.stringify(rest);
  channel.write(value === undefined ? `${line}\n` : `${line.slice(0, -1)},"value":${value}}\n`);
}

async function start(request) {
  let loading = "";
  const timer = setTimeout(() => send({ import_hangs: ` (in ${loading})` }), request.import_timeout * 1000);
  const functions = [];
  try {
    for (const each of request.functions) {
      loading = each.reference;
      functions.push(await load(each));
    }
    calls = new Calls(functions, request.timeout, send);
    send({ libraries: [] });
  } catch (error) {
    send({ refusal: error.message.toWellFormed() });
  } finally {
    clearTimeout(timer);
  }
}

channel.setEncoding("utf8");
channel.on("data", (text) => {
  const lines = text.split("\n");
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop();
  for (const line of lines) {
    if (calls) calls.submit(JSON.parse(line));
    else start(JSON.parse(line));
  }
});
// The runtime hangs up abruptly.
channel.on("error", () => {});
// Ends as a script does, so that exit hooks flush the user's traces, unless a server or timer holds it up.
channel.on("close", () => setTimeout(() => exit(0), PATIENCE_MS).unref());
