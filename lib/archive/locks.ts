import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type RowStore, updateRow } from '../ports/row-store.js';

interface Lock {
  holder: string;
  until: number;
}

const TERM = 60_000;

/** Runs short work that must not overlap with other work under the same name. A dead holder's lock lapses. */
export async function withLock<T>(rows: RowStore, name: string, work: () => Promise<T>): Promise<T> {
  const key = { partition: `lock|${name}`, sort: 'lock' };
  const holder = randomUUID();
  const take = () =>
    updateRow<Lock>(rows, key, (lock) =>
      !lock || lock.holder === holder || lock.until < Date.now() ? { holder, until: Date.now() + TERM } : undefined,
    );
  while (!(await take())) await sleep(20 + Math.random() * 100);
  let renewal: Promise<unknown> | undefined;
  const timer = setInterval(() => {
    renewal = take().catch(() => {});
  }, TERM / 4);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    await renewal;
    const row = await rows.get<Lock>(key);
    if (row?.value.holder === holder) await rows.delete(key, { ifVersion: row.version });
  }
}
