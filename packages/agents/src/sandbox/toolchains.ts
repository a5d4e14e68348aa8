import { existsSync, readdirSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { type Environment, homeOf } from "../system/environment.ts";
import { holdsSecret, isCredential, words } from "./credentials.ts";
import { entriesOf, found, holds, isInside, isProgram, linksTo, realPaths, within } from "./paths.ts";

/** A tool's folder in the home folder, the variable that moves it, and the parts to show if it also holds logins. */
const TOOL_FOLDERS: [folder: string, variable: string, parts?: string][] = [
  [".nvm", "NVM_DIR"],
  [".volta", "VOLTA_HOME"],
  [".fnm", "FNM_DIR"],
  [".nodenv", "NODENV_ROOT"],
  [".npm", "npm_config_cache", "_cacache _npx"],
  [".local/share/pnpm", "PNPM_HOME"],
  [".cache/node/corepack", "COREPACK_HOME"],
  [".yarn", "YARN_GLOBAL_FOLDER", "bin berry/cache cache releases"],
  [".bun", "BUN_INSTALL", "bin install"],
  [".cache/deno", "DENO_DIR", "deps remote npm"],
  [".cache/ms-playwright", "PLAYWRIGHT_BROWSERS_PATH"],
  [".asdf", "ASDF_DATA_DIR"],
  [".asdf", "ASDF_DIR"],
  [".local/share/mise", "MISE_DATA_DIR"],
  [".pyenv", "PYENV_ROOT"],
  [".virtualenvs", "WORKON_HOME"],
  [".conda", "CONDA_PREFIX", "envs pkgs"],
  [".rbenv", "RBENV_ROOT"],
  [".rvm", "rvm_path"],
  [".gem", "GEM_HOME", "ruby bin gems specifications extensions"],
  [".rustup", "RUSTUP_HOME"],
  [".cargo", "CARGO_HOME", "bin registry git config config.toml env"],
  ["go", "GOPATH", "bin pkg"],
  [".goenv", "GOENV_ROOT"],
  [".sdkman", "SDKMAN_DIR", "candidates"],
  [".jenv", "JENV_ROOT"],
  [".m2", "MAVEN_USER_HOME", "repository wrapper settings.xml toolchains.xml"],
  [".gradle", "GRADLE_USER_HOME", "caches wrapper jdks gradle.properties"],
  [".dotnet", "DOTNET_ROOT", "dotnet host sdk sdk-manifests shared packs tools"],
  [".nuget/packages", "NUGET_PACKAGES"],
  [".pub-cache", "PUB_CACHE", "bin hosted hosted-hashes git global_packages"],
];
const IN_HOME = words(`
  .npmrc .yarnrc .yarnrc.yml .bunfig.toml .nvmrc .node-version .python-version .ruby-version .tool-versions .asdfrc
  .pip/pip.conf .condarc .bundle/config .curlrc .wgetrc .editorconfig .terminfo
  .pnpm-store .jdks .ivy2/cache .ivy2/local .sbt/boot .rubies .ghcup .opam .mix/archives .hex/packages .cabal/packages
  Library/pnpm Library/Java Library/Python Library/Android/sdk Android/Sdk`);
const IN_CONFIG = words("pnpm/rc pip/pip.conf uv/uv.toml go/env mise/config.toml yarn/global nvm");
const IN_DATA = words(`
  pnpm fnm mise uv/python uv/tools pipx/venvs pipx/shared virtualenvs pypoetry/venv gem/ruby cursor-agent/versions`);
const IN_CACHE = words(`
  pnpm yarn Yarn node/corepack node-gyp pip pypoetry/virtualenvs ms-playwright puppeteer Cypress coursier Coursier
  composer/files`);
const NAMED_BY = words(`
  JAVA_HOME MAVEN_HOME M2_HOME GRADLE_HOME ANDROID_HOME GOROOT GOMODCACHE GOENV VIRTUAL_ENV CONDA_PREFIX GEM_PATH
  NODE_PATH PYTHONPATH LD_LIBRARY_PATH PKG_CONFIG_PATH NPM_CONFIG_USERCONFIG npm_config_userconfig PIP_CONFIG_FILE
  NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE`);

/** What the programs in a `bin` folder load from beside it. The rest there may be somebody's project. */
const BESIDE_BIN = words(`
  lib lib64 libexec include share conf boot jre jmods release ssl pyvenv.cfg conda-meta Cellar opt`);
/** Where an installation keeps settings that may hold a login. */
const SETTINGS_OF_INSTALLATION = words("etc/npmrc .npmrc .condarc pip.conf");

const pathsIn = (value: string | undefined): string[] => (value ?? "").split(delimiter).filter(isAbsolute);

function wellKnown(env: Environment): string[] {
  const home = homeOf(env);
  const base = (variable: string, ...defaults: string[]): string[] => [
    ...pathsIn(env[variable]),
    ...within([home], defaults),
  ];
  return [
    ...TOOL_FOLDERS.flatMap(([folder, variable, parts = "."]) => within(base(variable, folder), words(parts))),
    ...within([home], IN_HOME),
    ...within(base("XDG_CONFIG_HOME", ".config", "Library/Application Support"), IN_CONFIG),
    ...within(base("XDG_DATA_HOME", ".local/share", "Library/Application Support"), IN_DATA),
    ...within(base("XDG_CACHE_HOME", ".cache", "Library/Caches"), IN_CACHE),
    ...NAMED_BY.flatMap((name) => pathsIn(env[name])),
  ].filter((path) => !holdsSecret(path));
}

/** A folder of programs, and what they were installed with. */
function installation(bin: string, homes: string[]): string[] {
  const prefix = dirname(bin);
  if (basename(prefix) === "node_modules") return [prefix];
  const [real = prefix] = realPaths([prefix]);
  if (!/^s?bin$/.test(basename(bin)) || holds(real, homes)) return [bin];
  // Every program of the user's keeps its data in ~/.local/share.
  if (basename(prefix) === ".local" || basename(real) === ".local") return [bin, join(prefix, "lib")];
  // Go builds from the sources in its own root.
  if (existsSync(join(prefix, "pkg/tool"))) return [prefix];
  return [bin, ...within([prefix], BESIDE_BIN)];
}

/** A program, and the installation at each step that a link to it takes. */
export function programPaths(program: string, homes: string[]): string[] {
  const [real] = realPaths([program]);
  if (!real) return [];
  return [program, ...linksTo(program).map(({ alias }) => alias), real].flatMap((path) => {
    const modules = /^.*?\/node_modules(?=\/)/.exec(path)?.[0];
    if (modules) return [path, modules];
    return basename(dirname(path)) === "bin" ? [path, ...installation(dirname(path), homes)] : [path];
  });
}

/** What building and testing need: all that is on the PATH, and well-known tools' caches and settings. */
export function toolchains(env: Environment, homes: string[]): { needed: string[]; logins: string[] } {
  const folders = pathsIn(env.PATH);
  const needed = folders.flatMap((folder) => {
    const [real] = realPaths([folder]);
    if (!real) return [];
    if (holds(real, homes))
      return entriesOf(folder)
        .filter(isProgram)
        .flatMap((path) => programPaths(path, homes));
    const links = found(() => readdirSync(folder, { withFileTypes: true }))
      .filter((entry) => entry.isSymbolicLink())
      .map(({ name }) => join(folder, name));
    // Most of the system's own links stay within the system.
    const leading = links.filter(
      (link) => realPaths([link]).some((target) => !isInside(target, "/usr")) && isProgram(link),
    );
    return [
      ...[folder, real].flatMap((bin) => installation(bin, homes)),
      ...leading.flatMap((link) => programPaths(link, homes)),
    ];
  });
  const own = realPaths(folders).filter((folder) => isInside(folder, ...homes) && !holds(folder, homes));
  const nodes = entriesOf(join(env.NVM_DIR || join(homeOf(env), ".nvm"), "versions/node"));
  const logins = [
    ...within([...own.map(dirname), ...nodes], SETTINGS_OF_INSTALLATION).filter(holdsSecret),
    ...own.flatMap((folder) =>
      entriesOf(folder).filter((path) => isCredential(folder, basename(path)) && !isProgram(path)),
    ),
  ];
  return { needed: [...needed, ...wellKnown(env)], logins };
}
