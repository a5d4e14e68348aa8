import { readFileSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import {
  claudeHome,
  claudeStateFile,
  codexHome,
  type Environment,
  homeOf,
  URL_WITH_PASSWORD,
} from "../system/environment.ts";
import { within } from "./paths.ts";

export const words = (text: string): string[] => text.trim().split(/\s+/);

// Places that exist to hold logins, or that gather them as a shell's history does.
const IN_HOME = [
  ...words(`
    .ssh .gnupg .password-store .pki .Xauthority .git-credentials .netrc .authinfo .secrets
    .aws .azure .oci .docker .kube .fly .pulumi/credentials.json .terraform.d/credentials.tfrc.json .vault-token
    .s3cfg .boto .databrickscfg .kaggle .huggingface/token .cache/huggingface/token .wrangler/config .sentryclirc
    .pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings-security.xml .composer/auth.json
    .pgpass .my.cnf .mylogin.cnf .gemini/oauth_creds.json .gemini/mcp-oauth-tokens.json .gemini/.env
    .bash_history .zsh_history .python_history .node_repl_history .psql_history .mysql_history
    .cursor/auth.json .mozilla .thunderbird Library/Keychains Library/Cookies`),
  ...["Google/Chrome", "Firefox", "BraveSoftware"].map((name) => `Library/Application Support/${name}`),
];
const IN_CONFIG = words(`
  gh hub glab-cli git/credentials github-copilot gcloud doctl hcloud netlify stripe rclone op sops configstore
  containers/auth.json helm/registry composer/auth.json pypoetry/auth.toml cursor/auth.json .wrangler/config
  google-chrome chromium BraveSoftware microsoft-edge`);
const IN_DATA = words(
  "openmates-spare-keys keyrings kwalletd gem/credentials uv/credentials com.vercel.cli opencode/auth.json fish/fish_history",
);
const NAMED_BY = words(`
  GH_CONFIG_DIR GNUPGHOME PASSWORD_STORE_DIR XAUTHORITY NETRC PGPASSFILE HISTFILE DOCKER_CONFIG KUBECONFIG
  AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG GOOGLE_APPLICATION_CREDENTIALS`);

// Settings that builds need, and which are therefore denied only if a secret is written in them.
const SETTINGS_IN_HOME = words(`
  .npmrc .yarnrc .yarnrc.yml .bunfig.toml .pip/pip.conf .condarc .cargo/config.toml .bundle/config .m2/settings.xml
  .gradle/gradle.properties .nuget/NuGet/NuGet.Config .terraformrc .gitconfig .curlrc .wgetrc .aider.conf.yml
  .profile .bashrc .bash_profile .zshrc .zshenv .zprofile .env .envrc .gemini/settings.json .cursor/mcp.json`);
const SETTINGS_IN_CONFIG = words("pnpm/rc pip/pip.conf uv/uv.toml git/config fish/config.fish");

/** A value that starts with `$` or `{` only says where the secret is. */
const ASSIGNED_SECRET =
  /(token|passw(or)?d|secret|_auth|authIdent|authorization|apikey|(?<!env)_key)["']?[ \t]*[=:>][ \t]*["']?[^\s"'$<{]/i;
const MOST_BYTES_SEARCHED = 16 * 1024 * 1024;

const CREDENTIAL_FILE =
  /^(\.env(\..+|rc)?|.+\.env|\.dev\.vars|\.netrc|\.pypirc|id_(rsa|ecdsa|ed25519)|(auth|service-?account.*)\.json|.+\.(pem|key|p12|pfx|jks|keystore|tfvars|tfstate(\.backup)?))$/i;
const CREDENTIAL_PLACE = /^\.?(secrets?|credentials?)(\.(\w+\.)?(json|ya?ml|toml|ini|txt))?$/i;
const SETTINGS_FILE =
  /^(\.npmrc|\.yarnrc(\.yml)?|\.mcp\.json|(gradle|local)\.properties|.*\.local\.(json|ya?ml|toml))$/i;

export function holdsSecret(path: string): boolean {
  try {
    const found = statSync(path);
    if (!found.isFile()) return false;
    if (found.size > MOST_BYTES_SEARCHED) return true;
    const text = readFileSync(path, "utf8");
    return ASSIGNED_SECRET.test(text) || URL_WITH_PASSWORD.test(text);
  } catch {
    // What this user cannot read, a sandbox of theirs cannot either.
    return false;
  }
}

/** Where well-known tools keep the user's logins. Not all of them exist. */
export function credentialPaths(env: Environment): string[] {
  const home = homeOf(env);
  const named = (variables: string[]): string[] =>
    variables.flatMap((name) => env[name]?.split(delimiter) ?? []).flatMap((path) => (path ? resolve(home, path) : []));
  const config = [join(home, ".config"), env.XDG_CONFIG_HOME];
  const settings = [
    ...within([home], SETTINGS_IN_HOME),
    ...within(config, SETTINGS_IN_CONFIG),
    ...named(["NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE", "AWS_CONFIG_FILE"]),
    ...[claudeStateFile(env), join(claudeHome(env), "settings.json"), join(codexHome(env), "config.toml")],
  ];
  return [
    ...within([home], IN_HOME),
    ...within(config, IN_CONFIG),
    ...within(
      [join(home, ".local/share"), env.XDG_DATA_HOME, join(home, "Library/Application Support"), env.LOCALAPPDATA],
      IN_DATA,
    ),
    ...within([env.CARGO_HOME], ["credentials", "credentials.toml"]),
    ...named(NAMED_BY).filter((path) => path !== "/dev/null"),
    ...loginFiles(env),
    ...settings.filter(holdsSecret),
  ];
}

/** Where Codex and Claude Code keep their own logins. */
export function loginFiles(env: Environment): string[] {
  return [join(codexHome(env), "auth.json"), join(claudeHome(env), ".credentials.json")];
}

/** For a path within a checkout that git does not track. A folder's ends in `/`, and `.env/` is Python's. */
export function isCredential(root: string, path: string): boolean {
  if (path.split("/").some((name) => CREDENTIAL_PLACE.test(name))) return true;
  const file = path.slice(path.lastIndexOf("/") + 1);
  return CREDENTIAL_FILE.test(file) || (SETTINGS_FILE.test(file) && holdsSecret(join(root, path)));
}
