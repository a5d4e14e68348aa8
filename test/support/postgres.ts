import { lacks } from "./needs.ts";
import { postgresPrograms, startCluster } from "./postgres-cluster.ts";
import { atEnd } from "./scratch.ts";

/** For `describe.skipIf`. */
export const lacksPostgres = lacks("the Postgres server", postgresPrograms() !== undefined);

let started: ReturnType<typeof startCluster> | undefined;

/** This test file's own server, which stops when the file ends. */
export function postgresCluster() {
  started ??= startCluster().then((cluster) => {
    atEnd(cluster.stop);
    return cluster;
  });
  return started;
}

/** The URL of a new, empty database. */
export async function freshPostgres() {
  return (await postgresCluster()).createDatabase();
}
