// Turns what a function returns into JSON. Where `JSON.stringify` would write `{}`, this converts or refuses.

export function toJson(result) {
  if (typeof result === "function" || typeof result === "symbol") throw new TypeError(`a ${typeof result}`);
  return JSON.stringify(result, plain);
}

function plain(key, value) {
  // Cutting text to a length can leave half an emoji, which is no Unicode.
  if (typeof value === "string") return value.toWellFormed();
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Error) return String(value);
  if (typeof value.then === "function") throw new TypeError(`a promise in \`${key}\`, which needs an \`await\``);
  if (Symbol.asyncIterator in value || typeof value.next === "function") {
    throw new TypeError("a stream, which needs reading to its end");
  }
  return value;
}
