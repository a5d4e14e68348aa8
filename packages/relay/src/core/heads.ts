import { type Head, type HeadsRequest, isValidHead, type SignedHead } from "@openmates/protocol";
import { logWithRow, PRIVATE_ROW, readHashes, writeRows } from "../store/logs.ts";
import { isCurrent, type Reader, type RelayContext, type Requester, readerKey } from "./access.ts";

/** Starts the name of the relay's own row for each device's head. */
const HEAD = `${PRIVATE_ROW}head/`;

/** Only a head that is in the log is kept, so no member can raise an alarm by signing nonsense. */
async function keep({ database }: RelayContext, project: string, log: number, own: SignedHead): Promise<void> {
  if ((await readHashes(database, project, [own.seq])).get(own.seq) !== own.hash || !isValidHead(project, own)) return;
  await database.transaction(async (sql) => writeRows(sql, [log, new Map([[HEAD + own.device, own]])]), {
    durable: false,
  });
}

/**
 * Gives the devices' heads, and the promise that the requester's own is stored. A removed device gets and gives none.
 * @param upTo - The head of the page that they go with. One that came in since would look like a withheld entry.
 */
export async function tradeHeads(
  context: RelayContext,
  { device }: Requester,
  project: string,
  { own, most }: HeadsRequest,
  upTo: Head,
): Promise<{ heads: SignedHead[]; stored?: Promise<void> }> {
  const [log, reader] = (await logWithRow<Reader>(context.database, project, readerKey(device))) ?? [];
  if (!log || !isCurrent(reader, context.now())) return { heads: [] };
  const rows = await context.database.query<{ value: string }>(
    "SELECT value FROM derived_rows WHERE log = ?1 AND key > ?2 AND key < ?3",
    ...[log.id, HEAD, `${HEAD}~`],
  );
  const all: SignedHead[] = rows.map(({ value }) => JSON.parse(value));
  const before = all.find((head) => head.device === device)?.seq ?? 0;
  const isNews = own.device === device && own.seq > before && own.seq <= upTo.seq;
  const heads = all.filter(({ seq }) => seq <= upTo.seq).sort((a, b) => b.seq - a.seq);
  return { heads: heads.slice(0, most), stored: isNews ? keep(context, project, log.id, own) : undefined };
}
