// Compiling is a fifth of a short command's time, so the build runs the everyday commands and keeps the bytecode of
// the functions that they used. It serves only the V8 that made it. Any other compiles the source, as usual.
const { hash } = require("node:crypto");
const { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { Script } = require("node:vm");

const CHECKSUM_BYTES = 32;
/** An everyday command has ended long before. */
const LASTING_MS = 1000;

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

/** An upgrade removes the chunks from under a board, a runner or a server, which may need one days later. */
function readChunks(folder, sources) {
  try {
    for (const name of readdirSync(folder))
      if (/^chunk-.*\.cjs$/.test(name)) sources.set(join(folder, name), readFileSync(join(folder, name)));
  } catch {
    // The upgrade has begun already. Only a chunk that is both needed and gone is a fault.
  }
}

/**
 * Runs the program whose first chunk is the file `first`. All chunks stand in one folder, so none needs resolving.
 * @param learn - At exit, add what this run compiled to the caches.
 */
exports.runChunks = (first, learn = false) => {
  const folder = dirname(first);
  const modules = new Map();
  const sources = new Map();
  setTimeout(readChunks, LASTING_MS, folder, sources).unref();
  const ownRequire = (id) => (id.startsWith("./") ? load(join(folder, id)) : require(id));
  ownRequire.resolve = require.resolve;

  function load(filename) {
    if (modules.has(filename)) return modules.get(filename).exports;
    // Without a prototype it is a hash table, which takes hundreds of names sooner.
    const module = { exports: Object.create(null) };
    modules.set(filename, module);
    const source = `(function(exports,require,module,__filename,__dirname){${sources.get(filename) ?? readFileSync(filename, "utf8")}\n})`;
    const script = new Script(source, { filename, cachedData: readCache(filename) });
    if (learn) process.on("exit", () => writeCache(filename, script));
    try {
      script.runInThisContext().call(module.exports, module.exports, ownRequire, module, filename, folder);
    } catch (error) {
      modules.delete(filename);
      throw error;
    }
    return module.exports;
  }
  load(first);
};
