import { useState } from 'preact/hooks';
import { jobAddress } from '../../addresses.js';
import { change, useCall } from '../../api/queries.js';
import { DropZone, type Picked, PickedFiles, useUpload, withPicked } from '../../ui/files.js';
import { Check, Form, Select, type Values } from '../../ui/forms.js';
import { Section } from '../../ui/layout.js';
import type { AreaProps } from '../collection.js';

export function Deposit({ collection: { name: collection } }: AreaProps) {
  const [picked, setPicked] = useState<Picked[]>([]);
  const { upload, bar, finish } = useUpload(collection);
  const firstTask = useCall('listPackageTasks', {}).data?.entries[0]?.name;

  async function deposit(form: Values) {
    if (picked.length === 0) throw new Error('Choose a package first.');
    if (picked.some(({ path }) => path.includes('/')))
      throw new Error(
        'A package comes as one zip or tar file. Pack the folder, or use “Create a SIP” for loose files.',
      );
    const then = form.text('then');
    const jobs: string[] = [];
    for (const id of await upload(picked.map(({ file }) => file))) {
      const input = { collection, file: { upload: id } };
      const until = then === 'steps' ? firstTask : undefined;
      const job = await (then === 'validate'
        ? change('validatePackage', input)
        : change('depositPackage', { ...input, until, plain: form.checked('plain') }));
      jobs.push(job.id);
    }
    finish(jobAddress(...jobs));
  }

  return (
    <Section title="Deposit a package" lead="An E-ARK SIP, a bag, or plain files, as a zip or tar file.">
      <DropZone
        into="Packages"
        takesFolders={false}
        onPick={(files) => setPicked((before) => withPicked(before, files))}
      />
      <PickedFiles label="Packages to deposit" files={picked} onChange={setPicked} />
      <Form submit="Upload and start" run={deposit}>
        <Select
          name="then"
          label="What to do"
          options={{ whole: 'Ingest it as an AIP', steps: 'Ingest it task by task', validate: 'Only validate it' }}
        />
        <Check
          name="plain"
          label="Take it as plain files"
          hint="For a SIP or bag that must be kept although it is not valid."
        />
        {bar}
      </Form>
    </Section>
  );
}
