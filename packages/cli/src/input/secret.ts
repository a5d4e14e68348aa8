import type { Cli } from "../core/cli.ts";

export const askSecret = (cli: Cli, prompt: string): Promise<string> => cli.ask(`${prompt}:`, { hidden: true });
