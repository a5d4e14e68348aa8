// Compiling is a fifth of a short command's time, so the build keeps V8's bytecode beside the files that every
// command loads. It serves only the V8 that made it. Any other compiles the source, as usual.
const { hash } = require("node:crypto");
const { existsSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { dirname } = require("node:path");
const { Script } = require("node:vm");

const CHECKSUM_BYTES = 32;

const cacheOf = (file) => `${file}.${process.versions.v8}-${process.arch}.cache`;
const checksum = (bytes) => hash("sha256", bytes, "buffer");

function compile(filename, cachedData) {
  const source = readFileSync(filename, "utf8");
  return new Script(`(function(exports,require,module,__filename,__dirname){${source}\n})`, { filename, cachedData });
}

/** Changes V8's flags for a moment, so call it in a process of its own. */
exports.writeCodeCache = (file) => {
  const { setFlagsFromString } = require("node:v8");
  setFlagsFromString("--no-lazy");
  const script = compile(file);
  // V8 refuses a cache that was written under other flags than its own.
  setFlagsFromString("--lazy");
  const bytecode = script.createCachedData();
  writeFileSync(`${cacheOf(file)}.new`, Buffer.concat([checksum(bytecode), bytecode]));
  renameSync(`${cacheOf(file)}.new`, cacheOf(file));
};

/** Makes `require` use the caches. It affects the whole process, so it is for the program and not the SDK. */
exports.useCodeCaches = (extensions) => {
  extensions[".cjs"] = (module, file) => {
    const cache = existsSync(cacheOf(file)) ? readFileSync(cacheOf(file)) : undefined;
    const bytecode = cache?.subarray(CHECKSUM_BYTES);
    // V8 does not check the bytes, and damaged ones crash it.
    if (!cache || !checksum(bytecode).equals(cache.subarray(0, CHECKSUM_BYTES))) return extensions[".js"](module, file);
    const load = compile(file, bytecode).runInThisContext();
    load.call(module.exports, module.exports, createRequire(file), module, file, dirname(file));
  };
};
