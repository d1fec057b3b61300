// Words for what went wrong in user code.

import { basename } from "node:path";
import { inspect } from "node:util";

const OWN_FOLDER = new URL(".", import.meta.url).href;
// A frame, or the place that stands above the stack of a syntax error.
const PLACE = /^(?:\s+at (?:async )?(?:.*? \()?)?((?:file:\/\/)?\/.*?):(\d+)(?::\d+\)?)?$/gm;

// The error, and the last line that it passed in the user's own code.
export function describe(error) {
  if (!(error instanceof Error)) return inspect(error, { breakLength: Infinity }).toWellFormed();
  // `fetch` says only that it failed, and keeps the reason in `cause`.
  const cause = error.cause instanceof Error ? ` (${error.cause.message || error.cause.code})` : "";
  const text = `${error.name}: ${error.message}`.split("\nRequire stack:")[0];
  return `${text}${cause}${placeOf(error)}`.toWellFormed();
}

function placeOf(error) {
  for (const [, file, line] of String(error.stack).matchAll(PLACE)) {
    if (!file.startsWith(OWN_FOLDER) && !file.includes("/node_modules/")) {
      return ` (at ${basename(file.startsWith("file:") ? decodeURIComponent(file) : file)}:${line})`;
    }
  }
  return "";
}
