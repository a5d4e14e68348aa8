/** Counts requests, in Prometheus's text format. It names no project or device. */
export class Metrics {
  readonly #requests = new Map<string, { count: number; seconds: number }>();

  record(call: string, status: number, ms: number): void {
    const labels = `{call="${call}",status="${status}"}`;
    const { count = 0, seconds = 0 } = this.#requests.get(labels) ?? {};
    this.#requests.set(labels, { count: count + 1, seconds: seconds + ms / 1000 });
  }

  text(watchers: number): string {
    const { user, system } = process.cpuUsage();
    return [
      "# TYPE openmates_request_seconds summary",
      ...[...this.#requests].flatMap(([labels, { count, seconds }]) => [
        `openmates_request_seconds_count${labels} ${count}`,
        `openmates_request_seconds_sum${labels} ${seconds}`,
      ]),
      "# TYPE openmates_watchers gauge",
      `openmates_watchers ${watchers}`,
      "# TYPE process_resident_memory_bytes gauge",
      `process_resident_memory_bytes ${process.memoryUsage.rss()}`,
      "# TYPE process_cpu_seconds_total counter",
      `process_cpu_seconds_total ${(user + system) / 1e6}`,
      "",
    ].join("\n");
  }
}
