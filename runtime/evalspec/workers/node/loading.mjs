// Finds the function that `file.mjs:name` refers to, in an ES module or a CommonJS one.

import { pathToFileURL } from "node:url";
import { describe } from "./faults.mjs";

const WITH_TSX = "`npm install tsx` and set NODE_OPTIONS='--import tsx', or name the compiled file";

export async function load({ reference, file, name }) {
  let module;
  try {
    module = await import(pathToFileURL(file));
  } catch (error) {
    throw new Error(`cannot load ${reference}: ${describe(error)}.${advice(error, file)}`);
  }
  // CommonJS exports arrive as `default`, and those of a compiled ES module one level further down.
  const holders = [module, module.default];
  for (const holder of holders) {
    const found = functionIn(holder, name.split("."));
    if (found) return found;
  }
  const names = new Set(holders.flatMap(functionNames).filter((each) => each !== "module.exports"));
  const hint = names.size ? `It exports ${[...names].join(", ")}.` : "Export it.";
  throw new Error(`${reference} is not a function that the file exports. ${hint}`);
}

function functionIn(holder, [name, ...rest]) {
  const value = holder?.[name];
  if (rest.length) return functionIn(value, rest);
  const isBuiltIn = value === Object.prototype[name] || value === Function.prototype[name];
  return typeof value === "function" && !isBuiltIn ? value.bind(holder) : null;
}

function functionNames(holder) {
  return Object.keys(holder ?? {}).filter((name) => typeof holder[name] === "function");
}

function advice(error, file) {
  const message = String(error?.message);
  const isTypeScript = /\.[cm]?tsx?$/.test(file);
  const isUnknown = error?.code === "ERR_UNKNOWN_FILE_EXTENSION";
  if (!process.features.typescript && (isUnknown || isTypeScript) && !/tsx/.test(process.env.NODE_OPTIONS)) {
    return ` Node ${process.versions.node} does not run TypeScript. Use Node 22.18 or later, or ${WITH_TSX}.`;
  }
  if (/Cannot find (package|module) '[^./]/.test(message)) {
    return " Install it with `npm install`, in the file's folder or one above it.";
  }
  const isUnresolved = /MODULE_NOT_FOUND|DIR_IMPORT/.test(error?.code);
  if (isTypeScript && isUnresolved) {
    return ` Node needs a file's whole name in an import, as in "./tools.ts". Or ${WITH_TSX}.`;
  }
  if (isUnknown || /TYPESCRIPT_SYNTAX|TYPE_STRIPPING/.test(error?.code)) {
    return ` Node only strips types. For more, ${WITH_TSX}.`;
  }
  if (isTypeScript && /does not provide an export/.test(message)) {
    return ` If that is a type, import it with \`import type\`. Or ${WITH_TSX}.`;
  }
  return "";
}
