import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { type Computer, fail, type GrantedAi, type Session } from "@openmates/sdk";

export type Environment = Readonly<Record<string, string | undefined>>;

export function computerOf({ services }: Session): Computer {
  return services.computer ?? fail("AGENT_UNAVAILABLE", "Agents cannot be started here. Use the CLI.");
}

export const homeOf = (env: Environment): string => env.HOME || userInfo().homedir;

export const codexHome = (env: Environment): string => resolve(env.CODEX_HOME || join(homeOf(env), ".codex"));

export const claudeHome = (env: Environment): string => resolve(env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude"));

export const claudeStateFile = (env: Environment): string =>
  resolve(env.CLAUDE_CONFIG_DIR || homeOf(env), ".claude.json");

/** The thread that an agent says this process runs in. It is a claim until a driver verifies it. */
export function currentThread(env: Environment): { identity: GrantedAi; id: string } | null {
  if (env.CODEX_THREAD_ID) return { identity: "codex", id: env.CODEX_THREAD_ID };
  if (env.CLAUDE_CODE_SESSION_ID) return { identity: "claude_code", id: env.CLAUDE_CODE_SESSION_ID };
  return null;
}

/** An agent started from inside another must not pass for it. */
export function outsideAnyThread(env: Environment): Environment {
  return {
    ...env,
    CODEX_THREAD_ID: undefined,
    CLAUDE_CODE_SESSION_ID: undefined,
    CLAUDECODE: undefined,
    GEMINI_CLI: undefined,
  };
}

const SECRET_NAME =
  /KEY|TOKEN|SECRET|PASSW|CREDENTIAL|_(AUTH|PASS|PWD|PAT|DSN)$|^ANTHROPIC_CUSTOM_HEADERS$|^DATABASE_URL$|^SSH_AUTH_SOCK$/i;
export const URL_WITH_PASSWORD = /:\/\/[^\s/:@]{0,500}:[^\s/@$][^\s/@]{0,500}@/;

/** The variables that an agent may need but its commands must not see. */
export function secretNames(env: Environment): string[] {
  const isSecret = (name: string): boolean => SECRET_NAME.test(name) || URL_WITH_PASSWORD.test(env[name] ?? "");
  return Object.keys(env).filter((name) => /^[A-Za-z_]\w*$/.test(name) && isSecret(name));
}

/** For an agent that cannot keep variables from its commands: it gets no secret but those that it needs itself. */
export function withOwnSecrets(env: Environment, isOwn: (name: string) => boolean): Environment {
  // A proxy may be its only way to its model.
  const hidden = secretNames(env).filter((name) => !isOwn(name) && !/_PROXY$/i.test(name));
  return { ...env, ...Object.fromEntries(hidden.map((name) => [name, undefined])) };
}
