import { isDesktopLitter } from '../../formats/file-names.js';
import { weightOf } from '../lists.js';
import type { DeliveryKind } from '../names.js';
import { isArchive, openDelivery } from '../receive.js';
import { refusal } from '../records.js';
import { START, task } from '../task.js';
import { packageKindOf } from '../validation/validate.js';

const KINDS: Record<DeliveryKind, string> = { 'e-ark': 'an E-ARK package', bag: 'a BagIt bag', files: 'plain files' };

/** Listing a delivery is what finds links, paths that leave it, and archives that are cut short or expand too far. */
export const checkDelivery = task<{ files: number; bytes: number }>({
  name: 'check-delivery',
  summary: 'Check that the delivery is whole and safe to unpack',
  after: [START],
  event: 'transfer',
  weight: ({ record }) => weightOf(record.delivery.size),
  async run({ context, record: { delivery, plain, fingerprint } }) {
    const tree = await openDelivery(context, delivery);
    tree.close();
    if ([...tree.files.keys()].every(isDesktopLitter)) throw refusal('FONDS-EMPTY', delivery.name, 'It holds no file.');
    const kind = (!plain && packageKindOf(tree)) || 'files';
    let bytes = 0;
    for (const { size } of tree.files.values()) bytes += size;
    const checksum = isArchive(tree) ? `, with the SHA-256 ${fingerprint}` : '';
    return {
      detail: `Received ${KINDS[kind]}: ${delivery.size} bytes${checksum}${delivery.sha256 ? ', as its sender stated' : ''}.`,
      output: { files: tree.files.size, bytes },
      changes: { kind },
    };
  },
});
