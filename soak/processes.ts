import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";

/** Node's flags for a program whose clock the soak can set, through the file that `SOAK_CLOCK` names. */
export const WITH_CLOCK = ["--import", "./soak/clock.mjs"];

/** A program that the soak kills and starts again. To end by itself is a failure. */
export class Restartable {
  readonly #start: (life: number) => ChildProcess;
  readonly #onDeath: (output: string) => void;
  #lives = 0;
  #killed: ChildProcess | undefined;
  child: ChildProcess;

  constructor(start: (life: number) => ChildProcess, onDeath: (output: string) => void) {
    this.#start = start;
    this.#onDeath = onDeath;
    this.child = this.start();
  }

  start(): ChildProcess {
    const child = this.#start(this.#lives++);
    let output = "";
    child.stderr?.on("data", (text) => {
      output = (output + text).slice(-2000);
    });
    child.once("exit", () => this.#killed === child || this.#onDeath(output));
    this.child = child;
    return child;
  }

  async kill(): Promise<void> {
    this.#killed = this.child;
    if (this.child.kill("SIGKILL")) await once(this.child, "exit");
  }
}

export function forkClient(env: NodeJS.ProcessEnv, settings: object): ChildProcess {
  return fork("soak/client.mjs", [JSON.stringify(settings)], {
    env,
    execArgv: WITH_CLOCK,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
}

/** Sends a client its next order, and waits for the answer. */
export async function ask<Answer>({ child }: Restartable): Promise<Answer> {
  child.send("next");
  return (await once(child, "message"))[0];
}
