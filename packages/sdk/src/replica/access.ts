import type { Store, Transaction } from "../store/store.ts";
import { Replica } from "./replica.ts";
import type { ReplicaOwner } from "./view.ts";

/** The way to a replica: a transaction for each step, or one that is held across them all. */
export interface Access {
  read<T>(work: (replica: Replica) => Promise<T>): Promise<T>;
  write<T>(work: (replica: Replica) => Promise<T>, options?: { durable?: boolean }): Promise<T>;
}

export function storeAccess(store: Store, owner: ReplicaOwner): Access {
  return {
    read: (work) => store.read((transaction) => work(new Replica(transaction, owner))),
    write: (work, options) => store.write((transaction) => work(new Replica(transaction, owner)), options),
  };
}

export function heldAccess(transaction: Transaction, owner: ReplicaOwner): Access {
  const replica = new Replica(transaction, owner);
  return { read: (work) => work(replica), write: (work) => work(replica) };
}

/** Reads with a current index. It lags only after a long sync was cut short, or while another process is in one. */
export async function readIndexed<T>(access: Access, work: (replica: Replica) => Promise<T>): Promise<T> {
  const read = await access.read(async (replica) =>
    (await replica.indexIsCurrent()) ? { result: await work(await replica.loadTaskKeys()) } : null,
  );
  if (read) return read.result;
  return access.write(async (replica) => {
    await replica.refreshIndex();
    return work(await replica.loadTaskKeys());
  });
}
