import { until } from "../../../test/support/runner.ts";

/** Steps that the tests of every forge take, on a `toolComputer`. Its agent writes each file that it is told to. */
export function forgeSteps({ client, reaches, comments }) {
  return {
    async handIn(file: string) {
      const { short_id: id } = await client.tasks.create({ title: `[write ${file}]` });
      await client.tasks.run(id);
      return reaches(id, "succeeded");
    },
    /** Approves without waiting for the landing, which may itself wait for the test. */
    approve(id: string, { commit }) {
      const approving = client.tasks.approve(id, { commit });
      approving.catch(() => {});
      return approving;
    },
    says: (id: string, words: string) => until(async () => (await comments(id)).includes(words)),
    handedInAgain: (id: string) => reaches(id, "succeeded", (run) => run.short_id.endsWith(".2")),
    /** Approves, and returns why the merge failed. */
    async refusal(id: string) {
      await client.tasks.review(id);
      await client.tasks.approve(id).catch(() => {});
      return (await client.tasks.review(id)).merge.error;
    },
    filesOf: async (id: string) => (await client.tasks.review(id)).diff.files.map(({ path }) => path),
  };
}
