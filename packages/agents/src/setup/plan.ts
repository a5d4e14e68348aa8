import { join } from "node:path";
import { type FileText, type GrantedAi, withoutSection, withSection } from "@openmates/sdk";
import * as z from "zod/mini";
import { claudeHome, claudeStateFile, codexHome, type Environment } from "../system/environment.ts";
import { type FileChange, planChange } from "../system/file-changes.ts";
import { INSTRUCTIONS } from "./instructions.ts";
import { readJson, withItem, withoutItem, withoutProperty, withProperty } from "./json-member.ts";
import { readToml, withoutTable, withTable } from "./toml-table.ts";

export interface SetupOptions {
  agent: GrantedAi;
  /** The repository's top folder. */
  folder: string;
  env: Environment;
  /** How the agent starts the server. By default, `openmates mcp` from its PATH. */
  server?: { command: string; args: string[]; env?: Record<string, string> };
}

export interface SetupPlan {
  /** Empty when there is nothing to do. */
  changes: FileChange[];
  /** What was left alone, and why. */
  notes: string[];
}

const SERVER_NAME = "openmates";
const SECTION = "tasks";
const ALLOWED_TOOLS = ["permissions", "allow"];
const CODEX_ENTRY = ["mcp_servers", SERVER_NAME];
const CLAUDE_ENTRY = ["mcpServers", SERVER_NAME];

/** Codex gives a server almost no variables. These find the state folder, the keychain and Codex's own threads. */
const FORWARDED = [
  "OPENMATES_STATE_DIR",
  "OPENMATES_PROJECT",
  "OPENMATES_KEYSTORE",
  "XDG_DATA_HOME",
  "XDG_RUNTIME_DIR",
  "DBUS_SESSION_BUS_ADDRESS",
  "CODEX_HOME",
];

/** The server has Codex write the report on a submitted task, and that Codex must reach its model as this one does. */
const FOR_MODELS = ["HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "CODEX_CA_CERTIFICATE"];

const Providers = z.record(
  z.string(),
  z.object({ env_key: z.optional(z.string()), env_http_headers: z.optional(z.record(z.string(), z.string())) }),
);

function providerVariables(config: FileText): string[] {
  const providers = Object.values(Providers.safeParse(readToml(config, ["model_providers"])).data ?? {});
  return providers.flatMap(({ env_key = [], env_http_headers = {} }) =>
    [env_key, Object.values(env_http_headers)].flat(),
  );
}

/** `OPENMATES_AGENT` tells the server who calls it, and tells us that the entry is ours to change. */
const OwnEntry = z.looseObject({ env: z.catchall(z.object({ OPENMATES_AGENT: z.string() }), z.string()) });

type Server = Required<NonNullable<SetupOptions["server"]>>;

interface AgentFiles {
  instructions: string;
  config(env: Environment): string;
  readEntry(text: FileText): unknown;
  register(text: FileText, server: Server, entry: object | undefined): FileText;
  unregister(text: FileText): FileText;
  /** A file in which the server's tools must be allowed as well. */
  permissions?(env: Environment): string;
}

const AGENT_FILES: Record<GrantedAi, AgentFiles> = {
  codex: {
    instructions: "AGENTS.md",
    config: (env) => join(codexHome(env), "config.toml"),
    readEntry: (text) => readToml(text, CODEX_ENTRY),
    register: (text, server) =>
      withTable(text, CODEX_ENTRY, {
        ...server,
        env_vars: [...new Set([...FORWARDED, ...FOR_MODELS, ...providerVariables(text)])],
        default_tools_approval_mode: "approve",
      }),
    unregister: (text) => withoutTable(text, CODEX_ENTRY),
  },
  claude_code: {
    instructions: "CLAUDE.md",
    config: claudeStateFile,
    readEntry: (text) => readJson(text, CLAUDE_ENTRY),
    register: (text, server, entry) => withProperty(text, CLAUDE_ENTRY, { type: "stdio", ...entry, ...server }),
    unregister: (text) => withoutProperty(text, CLAUDE_ENTRY),
    permissions: (env) => join(claudeHome(env), "settings.json"),
  },
};

function plan({ agent, folder, env, server }: SetupOptions, adding: boolean): SetupPlan {
  const files = AGENT_FILES[agent];
  const notes: string[] = [];
  const changes = planChange(files.config(env), (text) => {
    const entry = files.readEntry(text);
    const own = OwnEntry.safeParse(entry).data;
    if (entry !== undefined && !own) {
      notes.push(
        `${files.config(env)} has an MCP server named ${SERVER_NAME} that setup did not add. It stays as it is.`,
      );
      return text;
    }
    if (!adding) return files.unregister(text);
    const { command, args } = server ?? { command: "openmates", args: ["mcp"] };
    return files.register(text, { command, args, env: { ...own?.env, ...server?.env, OPENMATES_AGENT: agent } }, own);
  });
  if (files.permissions && notes.length === 0) {
    const edit = adding ? withItem : withoutItem;
    changes.push(...planChange(files.permissions(env), (text) => edit(text, ALLOWED_TOOLS, `mcp__${SERVER_NAME}`)));
  }
  changes.push(
    ...planChange(join(folder, files.instructions), (text) =>
      adding ? withSection(text, SECTION, INSTRUCTIONS) : withoutSection(text, SECTION),
    ),
  );
  return { changes, notes };
}

const RegisteredServer = z.object({
  command: z.string(),
  args: z.optional(z.array(z.string())),
  env: z.optional(z.record(z.string(), z.string())),
});

/** How the agent starts the board's MCP server, if it has one. Throws if its configuration does not parse. */
export function registeredServer(agent: GrantedAi, env: Environment): z.infer<typeof RegisteredServer> | undefined {
  let entry: unknown;
  planChange(AGENT_FILES[agent].config(env), (text) => {
    entry = AGENT_FILES[agent].readEntry(text);
    return text;
  });
  return RegisteredServer.safeParse(entry).data;
}

/** Registers the MCP server for the user, in every repository, and adds instructions to this one. Writes nothing. */
export const planSetup = (options: SetupOptions): SetupPlan => plan(options, true);

/** Undoes `planSetup`, to the byte where nothing else has changed. Writes nothing. */
export const planRemoval = (options: SetupOptions): SetupPlan => plan(options, false);
