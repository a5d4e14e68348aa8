// Compiling is a fifth of a short command's time, so the build runs the everyday commands and keeps the bytecode of
// the functions that they used. It serves only the V8 that made it. Any other compiles the source, as usual.
const { hash } = require("node:crypto");
const { existsSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { dirname } = require("node:path");
const { Script } = require("node:vm");

const CHECKSUM_BYTES = 32;

const cacheOf = (file) => `${file}.${process.versions.v8}-${process.arch}.cache`;
const checksum = (bytes) => hash("sha256", bytes, "buffer");

function readCache(file) {
  if (!existsSync(cacheOf(file))) return undefined;
  const cache = readFileSync(cacheOf(file));
  const bytecode = cache.subarray(CHECKSUM_BYTES);
  // V8 does not check the bytes, and damaged ones crash it.
  return checksum(bytecode).equals(cache.subarray(0, CHECKSUM_BYTES)) ? bytecode : undefined;
}

function writeCache(file, script) {
  const bytecode = script.createCachedData();
  writeFileSync(`${cacheOf(file)}.new`, Buffer.concat([checksum(bytecode), bytecode]));
  renameSync(`${cacheOf(file)}.new`, cacheOf(file));
}

/**
 * Makes `require` use the caches. It affects the whole process, so it is for the program and not the SDK.
 * @param learn - At exit, add what this run compiled to them.
 */
exports.useCodeCaches = (extensions, learn = false) => {
  extensions[".cjs"] = (module, filename) => {
    const cachedData = readCache(filename);
    if (!cachedData && !learn) return extensions[".js"](module, filename);
    const source = `(function(exports,require,module,__filename,__dirname){${readFileSync(filename, "utf8")}\n})`;
    const script = new Script(source, { filename, cachedData });
    if (learn) process.on("exit", () => writeCache(filename, script));
    const { exports } = module;
    // All chunks stand in one folder. `createRequire` would load Node's ESM loader.
    const ownRequire = Object.assign((id) => module.require(id), { resolve: require.resolve });
    script.runInThisContext().call(exports, exports, ownRequire, module, filename, dirname(filename));
  };
};
