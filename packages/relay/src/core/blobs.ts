import {
  blobsOf,
  type Commit,
  type DeviceRow,
  fail,
  type MemberRow,
  NO_HASH,
  nextBlobHash,
  ownerOf,
  PIECE_BYTES,
  requireBlobSize,
  rowKey,
  type StoredPiece,
  type UploadPiece,
} from "@openmates/protocol";
import type { Sql, SqlTransaction } from "../store/database.ts";
import { type Log, lockLog, readRows, saveLog } from "../store/logs.ts";
import {
  notFound,
  openAsMember,
  type Reader,
  type RelayContext,
  type Requester,
  readerKey,
  requireCurrent,
  requireRoom,
} from "./access.ts";

/** `hash` and `size` are those of the pieces so far. An `erased` blob is unreadable, and its pieces are on their way out. */
interface BlobRow {
  id: number;
  subject: string;
  item: string;
  hash: string;
  size: number;
  state: "partial" | "whole" | "kept" | "erased";
}

const WHOLE_BLOB = "log = ?1 AND subject = ?2 AND item = ?3 AND hash = ?4 AND state IN ('whole', 'kept')";

async function lockAsWriter(sql: SqlTransaction, project: string, device: string, now: number): Promise<Log> {
  const [log, rows] = await Promise.all([
    lockLog(sql, project),
    readRows(sql, project, [readerKey(device), rowKey.device(device)]),
  ]);
  requireCurrent(rows.get(readerKey(device)) as Reader | undefined, now);
  const key = rowKey.member((rows.get(rowKey.device(device)) as DeviceRow).account);
  const member = (await readRows(sql, project, [key])).get(key) as MemberRow;
  if (member.role === "viewer") fail("FORBIDDEN", "A viewer cannot upload files. Ask one of the project's owners.");
  return log ?? notFound();
}

async function uploadFor(sql: Sql, log: number, { upload, subject, item, index }: UploadPiece): Promise<BlobRow> {
  const [found] = await sql.query<BlobRow>("SELECT * FROM blobs WHERE log = ?1 AND upload = ?2", log, upload);
  if (found && found.state !== "erased" && found.subject === subject && found.item === item) return found;
  if (found || index > 0) fail("NOT_FOUND", "The upload has expired, or what it was for was deleted. Start it again.");
  const [created] = await sql.query<BlobRow>(
    `INSERT INTO blobs (log, upload, subject, item, hash, size, state, touched_at)
    VALUES (?1, ?2, ?3, ?4, ?5, 0, 'partial', 0) RETURNING *`,
    ...[log, upload, subject, item, NO_HASH],
  );
  return created as BlobRow;
}

export function putPiece(
  context: RelayContext,
  requester: Requester,
  project: string,
  piece: UploadPiece,
  bytes: Uint8Array,
) {
  if (piece.last ? bytes.length > PIECE_BYTES : bytes.length !== PIECE_BYTES) {
    fail("INVALID_INPUT", `A piece has ${PIECE_BYTES} bytes, and only the last may have fewer.`);
  }
  const offset = piece.index * PIECE_BYTES;
  requireBlobSize(offset + bytes.length);

  const store = async (sql: SqlTransaction): Promise<void> => {
    const log = await lockAsWriter(sql, project, requester.device, context.now());
    const blob = await uploadFor(sql, log.id, piece);
    if (blob.state !== "partial" || offset < blob.size) return;
    if (offset > blob.size) fail("INVALID_INPUT", "A piece of this upload is missing. Start it again.");
    log.bytes += bytes.length;
    requireRoom(log.bytes, context.quotaBytes);
    const hash = nextBlobHash(blob.hash, bytes);
    if (piece.last) {
      const copies = await sql.query<{ size: number }>(
        `UPDATE blobs SET state = 'erased' WHERE ${WHOLE_BLOB} RETURNING size`,
        ...[log.id, blob.subject, blob.item, hash],
      );
      for (const { size } of copies) log.bytes -= size;
    }
    sql.run("INSERT INTO blob_pieces VALUES (?1, ?2, ?3)", blob.id, piece.index, bytes);
    sql.run(
      "UPDATE blobs SET hash = ?2, size = ?3, state = ?4, touched_at = ?5 WHERE id = ?1",
      ...[blob.id, hash, offset + bytes.length, piece.last ? "whole" : "partial", context.now()],
    );
    saveLog(sql, log);
  };
  // Syncing the last piece syncs those before it.
  return context.database.transaction(store, { durable: piece.last });
}

export async function getPiece(context: RelayContext, requester: Requester, project: string, piece: StoredPiece) {
  const log = await openAsMember(context, requester, project);
  const [found] = await context.database.query<{ bytes: Uint8Array }>(
    `SELECT bytes FROM blob_pieces WHERE blob = (SELECT id FROM blobs WHERE ${WHOLE_BLOB}) AND slot = ?5`,
    ...[log.id, piece.subject, piece.item, piece.hash, piece.index],
  );
  return found?.bytes ?? fail("NOT_FOUND", "The relay does not have this file. It may have been deleted.");
}

export async function requireUploaded(sql: Sql, log: number, { changes }: Commit): Promise<void> {
  const select = `SELECT 1 FROM blobs WHERE ${WHOLE_BLOB} AND size = ?5`;
  for (const change of changes) {
    for (const { hash, size } of blobsOf(change)) {
      const { subject, item } = ownerOf(change);
      const found = await sql.query(select, log, subject, item, hash, size);
      if (found.length === 0)
        fail("NOT_FOUND", "The commit names a file that was not uploaded, or whose upload expired.");
    }
  }
}
