import { statSync } from "node:fs";
import { OpenMatesError } from "@openmates/sdk";
import type * as z from "zod/mini";
import { type Environment, outsideAnyThread } from "../system/environment.ts";
import type { DriverOptions } from "./driver.ts";

/** An agent's executable, and the errors that name it. */
export class Program {
  readonly name: string;
  readonly command: string;
  readonly env: Environment;
  readonly timeoutMs: number;
  readonly #npmPackage: string | undefined;

  constructor(about: { name: string; command: string; npmPackage?: string }, options: DriverOptions) {
    this.name = about.name;
    this.command = about.command;
    this.#npmPackage = about.npmPackage;
    this.env = outsideAnyThread(options.env);
    this.timeoutMs = options.timeoutMs ?? 8000;
  }

  cannotStart(cause: NodeJS.ErrnoException): OpenMatesError {
    const advice = this.#npmPackage ? ` Run \`npm install -g ${this.#npmPackage}\`.` : "";
    const message =
      cause.code === "ENOENT"
        ? `${this.name} is not installed: there is no \`${this.command}\` on the PATH.${advice}`
        : `${this.name} could not be started: ${cause.message}.`;
    return new OpenMatesError("AGENT_UNAVAILABLE", message, { cause });
  }

  failed(detail: string): OpenMatesError {
    return new OpenMatesError("AGENT_FAILED", `${this.name} failed: ${detail}`);
  }

  unexpected(): OpenMatesError {
    return new OpenMatesError(
      "AGENT_FAILED",
      `${this.name} gave an unexpected reply. Update ${this.name} and openmates, then try again.`,
    );
  }

  parse<T>(schema: z.ZodMiniType<T>, reply: unknown): T {
    const parsed = schema.safeParse(reply);
    if (!parsed.success) throw this.unexpected();
    return parsed.data;
  }

  parseJson(text: string): unknown {
    try {
      return JSON.parse(text);
    } catch {
      throw this.unexpected();
    }
  }

  inTime<T>(answer: Promise<T>, timeoutMs: number = this.timeoutMs): Promise<T> {
    return new Promise((resolve, reject) => {
      const message = `${this.name} did not answer within ${timeoutMs / 1000} s. Check that \`${this.command}\` starts, then try again.`;
      const timer = setTimeout(() => reject(new OpenMatesError("AGENT_UNAVAILABLE", message)), timeoutMs);
      answer.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Spawning in a missing folder fails exactly as a missing program does. */
export function requireFolder(path: string): void {
  if (!isFolder(path)) throw new OpenMatesError("INVALID_INPUT", `There is no folder ${path}.`);
}
