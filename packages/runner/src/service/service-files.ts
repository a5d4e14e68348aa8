export const UNIT = "openmates-runner.service";
export const LABEL = "openmates.runner";

/** What a service manager should keep running. */
export interface Service {
  command: string[];
  env: [name: string, value: string][];
  /** Where its output goes, if the manager keeps none. */
  log: string;
}

/** See systemd.syntax(7) and systemd.service(5). */
export function systemdUnit({ command, env }: Service): string {
  const quote = (text: string): string => JSON.stringify(text).replaceAll("%", "%%");
  return [
    "[Unit]\nDescription=openmates runner\n\n[Service]",
    `ExecStart=${command.map((word) => quote(word).replaceAll("$", "$$$$")).join(" ")}`,
    ...env.map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`),
    "KillMode=mixed\nRestart=on-failure\nRestartSec=10\n\n[Install]\nWantedBy=default.target\n",
  ].join("\n");
}

/** See launchd.plist(5). */
export function launchAgent({ command, env, log }: Service): string {
  const text = (value: string): string =>
    `<string>${value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</string>`;
  return `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key>${text(LABEL)}
<key>ProgramArguments</key><array>${command.map(text).join("")}</array>
<key>EnvironmentVariables</key><dict>${env.map(([name, value]) => `<key>${name}</key>${text(value)}`).join("")}</dict>
<key>StandardOutPath</key>${text(log)}
<key>StandardErrorPath</key>${text(log)}
<key>RunAtLoad</key><true/>
<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict></plist>
`;
}
