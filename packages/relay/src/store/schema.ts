/** How a database spells the few things that the schema cannot say in common SQL. */
export interface Dialect {
  /** A primary key that the database numbers, from 1, and never uses again. */
  id: string;
  integer: string;
  /** Text that sorts by its bytes. */
  text: string;
  bytes: string;
  /** Follows a table whose small rows are best kept in the order of its key. */
  clustered: string;
}

/** The later steps are for web push. A device's own relay goes without them, so 0.1.0 can share its state folder. */
export const EMBEDDED_STEPS = 1;

/** The SQL that takes the schema from each version to the next. Released steps never change. */
export function migrations({ id, integer, text, bytes, clustered }: Dialect): string[] {
  return [
    `CREATE TABLE logs (
      id ${id}, project ${text} NOT NULL UNIQUE, seq ${integer} NOT NULL, hash ${text} NOT NULL,
      bytes ${integer} NOT NULL, staged_at ${integer}
    );
    CREATE TABLE entries (
      log ${integer} NOT NULL, seq ${integer} NOT NULL, size ${integer} NOT NULL, part_count ${integer} NOT NULL,
      hash ${text} NOT NULL, received_at ${integer} NOT NULL, signature ${bytes} NOT NULL, body ${bytes} NOT NULL,
      PRIMARY KEY (log, seq)
    );
    CREATE TABLE lifecycle (
      log ${integer} NOT NULL, seq ${integer} NOT NULL, change ${integer} NOT NULL,
      task ${text} NOT NULL, from_status ${text}, to_status ${text} NOT NULL,
      PRIMARY KEY (log, seq, change)
    ) ${clustered};
    CREATE TABLE parts (
      log ${integer} NOT NULL, seq ${integer} NOT NULL, slot ${integer} NOT NULL, change ${integer} NOT NULL,
      subject ${text} NOT NULL, item ${text} NOT NULL, bytes ${bytes} NOT NULL,
      PRIMARY KEY (log, seq, slot)
    );
    CREATE INDEX parts_by_owner ON parts (subject, log, item);
    CREATE TABLE derived_rows (
      log ${integer} NOT NULL, key ${text} NOT NULL, value ${text} NOT NULL,
      PRIMARY KEY (log, key)
    ) ${clustered};
    CREATE TABLE stages (log ${integer} PRIMARY KEY, state ${text} NOT NULL);
    CREATE TABLE blobs (
      id ${id}, log ${integer} NOT NULL, upload ${text} NOT NULL, subject ${text} NOT NULL, item ${text} NOT NULL,
      hash ${text} NOT NULL, size ${integer} NOT NULL, state ${text} NOT NULL, touched_at ${integer} NOT NULL,
      UNIQUE (log, upload)
    );
    CREATE INDEX blobs_by_owner ON blobs (log, subject, item, hash);
    CREATE INDEX blobs_by_state ON blobs (state, touched_at);
    CREATE TABLE blob_pieces (
      blob ${integer} NOT NULL, slot ${integer} NOT NULL, bytes ${bytes} NOT NULL,
      PRIMARY KEY (blob, slot)
    );
    CREATE TABLE blob_names (
      log ${integer} NOT NULL, subject ${text} NOT NULL, item ${text} NOT NULL, hash ${text} NOT NULL,
      seq ${integer} NOT NULL, change ${integer} NOT NULL,
      PRIMARY KEY (log, subject, item, hash, seq, change)
    ) ${clustered};
    CREATE TABLE devices (device ${text} PRIMARY KEY) ${clustered};
    CREATE TABLE homes (device ${text} PRIMARY KEY, project ${text} NOT NULL) ${clustered};
    CREATE TABLE mailboxes (box ${text} PRIMARY KEY, opener ${text} NOT NULL, expires ${integer} NOT NULL, answer ${text});
    CREATE INDEX mailboxes_by_opener ON mailboxes (opener);
    CREATE TABLE slots (
      log ${integer} NOT NULL, device ${text} NOT NULL, slot ${text} NOT NULL, expires ${integer} NOT NULL,
      bytes ${bytes} NOT NULL, PRIMARY KEY (log, slot, device)
    );
    CREATE TABLE hooks (log ${integer} NOT NULL, hook ${text} NOT NULL, key ${bytes} NOT NULL, PRIMARY KEY (log, hook));
    CREATE TABLE deliveries (
      id ${id}, log ${integer} NOT NULL, hook ${text} NOT NULL, expires ${integer} NOT NULL, sealed ${bytes} NOT NULL
    );
    CREATE INDEX deliveries_by_hook ON deliveries (log, hook);
    CREATE TABLE settings (name ${text} PRIMARY KEY, value ${text} NOT NULL) ${clustered};`,
    `CREATE TABLE subscriptions (
      log ${integer} NOT NULL, device ${text} NOT NULL, endpoint ${text} NOT NULL, key ${text} NOT NULL,
      contact ${text} NOT NULL, owed ${integer} NOT NULL,
      PRIMARY KEY (log, device)
    );
    CREATE INDEX subscriptions_by_device ON subscriptions (device);
    CREATE TABLE wake_marks (
      log ${integer} NOT NULL, account ${text} NOT NULL, task ${text} NOT NULL, kind ${text} NOT NULL,
      value ${integer} NOT NULL, seq ${integer} NOT NULL, chosen_at ${integer} NOT NULL,
      PRIMARY KEY (log, account, task, kind)
    ) ${clustered};`,
  ];
}
