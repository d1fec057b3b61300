// Runs and times the calls. One that never gives way silences the worker, and the runtime then ends it.

import { describe } from "./faults.mjs";
import { toJson } from "./values.mjs";

const TICK_MS = 50;

const { setImmediate, setInterval } = globalThis;
const clock = performance.now.bind(performance);

export class Calls {
  #running = new Set();
  #lastTurn = clock();

  constructor(functions, timeoutSeconds, send) {
    this.lanes = functions.map((run) => ({ run, waiting: [], active: 0 }));
    this.timeout = timeoutSeconds * 1000;
    this.send = send;
    setInterval(() => this.#watch(), TICK_MS).unref();
  }

  submit(request) {
    const lane = this.lanes[request.function];
    lane.waiting.push(request);
    this.#admit(lane);
  }

  #admit(lane) {
    while (lane.waiting.length && lane.active < Math.max(lane.waiting[0].limit, 1)) {
      lane.active += 1;
      // Each in a turn of its own, so that one call is answered before the next can block.
      setImmediate((request) => this.#run(lane, request), lane.waiting.shift());
    }
  }

  async #run(lane, { id, args }) {
    const call = { id, lane, started: this.#noteTurn(), excused: 0 };
    this.#running.add(call);
    let reply;
    try {
      const result = lane.run(...args);
      this.#noteTurn(call);
      const value = await result;
      const seconds = (this.#noteTurn(call) - call.started) / 1000;
      reply = this.#isLate(call) ? { timed_out: true } : replyWith(value, seconds);
    } catch (error) {
      reply = { error: `threw ${describe(error)}` };
    }
    this.#answer(call, reply);
  }

  // Only the first answer counts: a call that timed out may still return.
  #answer(call, reply) {
    if (!this.#running.delete(call)) return;
    this.send({ id: call.id, ...reply });
    call.lane.active -= 1;
    this.#admit(call.lane);
  }

  #watch() {
    this.#noteTurn();
    this.send({ needs_cpu: false });
    for (const call of this.#running) {
      // A promise cannot be cancelled, so the runtime replaces the worker.
      if (this.#isLate(call)) this.#answer(call, { timed_out: true, retire: true });
    }
  }

  #isLate(call) {
    return this.#lastTurn - call.started - call.excused > this.timeout;
  }

  // While the event loop was blocked, the calls beside `holder` only waited for their turn.
  // Where the holder is unknown, they share the time, so that one which always blocks is still timed out.
  #noteTurn(holder) {
    const now = clock();
    const blocked = now - this.#lastTurn;
    this.#lastTurn = now;
    if (blocked > 2 * TICK_MS) {
      const excused = holder ? blocked : blocked * (1 - 1 / this.#running.size);
      for (const call of this.#running) if (call !== holder) call.excused += excused;
    }
    return now;
  }
}

function replyWith(value, seconds) {
  if (value === undefined) return { error: "returned undefined. Is a `return` missing?" };
  try {
    return { value: toJson(value), seconds };
  } catch (error) {
    const cause = String(error?.message).split("\n")[0].toWellFormed();
    return {
      error: `returned something that JSON cannot hold (${cause}). Return text, numbers, arrays and objects.`,
    };
  }
}
