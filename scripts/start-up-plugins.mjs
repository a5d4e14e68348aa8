// What the bundler does only so that a command starts sooner. Each plugin must show its gain in `npm run bench -- start-up`.

/**
 * Bundles the SQLite driver's JavaScript, which halves its load time, and points it at the installed package for the
 * binary. The two must match, so package.json names an exact version. `require.resolve` would cost most of the gain.
 */
const inlineSqliteLoader = {
  name: "inline-sqlite-loader",
  transform: {
    filter: { id: /@photostructure[\\/]sqlite[\\/]dist/ },
    handler(code) {
      const ownFolder = 'join(_dirname(), "..")';
      if (!code.includes(ownFolder)) throw new Error("The SQLite driver no longer finds its binary as expected");
      const installed = `require.resolve.paths("@photostructure/sqlite")
        .map((folder) => join(folder, "@photostructure/sqlite")).find(require("node:fs").existsSync)`;
      return code.replace(ownFolder, installed);
    },
  },
};

const GETTER =
  /Object\.defineProperty\(exports, ['"]([\w$]+)['"], \{\s*enumerable: true,\s*get: function ?\(\) \{\s*return ([\w$]+);\s*\}\s*\}\);/g;

function constantsOf(statement) {
  if (statement.type === "FunctionDeclaration" || statement.type === "ClassDeclaration") return [statement.id.name];
  return statement.kind === "const" ? statement.declarations.map(({ id }) => id.name) : [];
}

/** Chunks hand each other hundreds of names through getters. Those that never change need none. */
const plainExports = {
  name: "plain-exports",
  renderChunk(code) {
    const constants = new Set(this.parse(code).body.flatMap(constantsOf));
    return code.replace(GETTER, (getter, name, local) =>
      constants.has(local) ? `exports.${name} = ${local};` : getter,
    );
  },
};

export const startUpPlugins = [inlineSqliteLoader, plainExports];
