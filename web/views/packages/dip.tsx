import { jobAddress, useAddress } from '../../addresses.js';
import { download, type InputOf } from '../../api/client.js';
import { change, useCall } from '../../api/queries.js';
import { bytes, count } from '../../format.js';
import { Action, Ask, Field, Select } from '../../ui/forms.js';
import { Facts, Section } from '../../ui/layout.js';
import { Await } from '../../ui/states.js';

interface DipProps {
  collection: string;
  /** The ids of the files that were ticked. */
  picked: string[];
  /** What goes in if none was, and how to say so. */
  otherwise: [Partial<InputOf<'createDip'>>, string];
}

export function MakeDip({ collection, picked, otherwise: [whole, described] }: DipProps) {
  const { go } = useAddress();
  const contents = picked.length > 0 ? { items: picked } : whole;
  return (
    <Ask
      button={picked.length > 0 ? `Make a DIP of ${count(picked.length, 'file')}` : 'Make a DIP'}
      title="Make a dissemination package"
      submit="Make it"
      run={async (form) => {
        const details = { title: form.optional('title'), format: form.text('format') as 'zip' | 'tar' };
        go(jobAddress((await change('createDip', { ...contents, ...details, collection })).id));
      }}
    >
      <p>
        It will hold {picked.length > 0 ? 'the files that you ticked' : `${described}. To take fewer, tick them first`}.
      </p>
      <Field name="title" label="Title" hint="Optional." />
      <Select name="format" label="Format" options={{ zip: 'ZIP', tar: 'tar' }} />
    </Ask>
  );
}

/** The SIP or DIP that a job has made. */
export const MadePackage = ({ job, kind }: { job: string; kind: string }) => (
  <Await answer={useCall('madePackage', { job })}>
    {(made) => (
      <Section
        title={`The ${kind} is ready`}
        actions={
          <Action kind="primary" run={() => download('madePackageContent', { job })}>
            Download the {kind}
          </Action>
        }
      >
        <div class="card">
          <Facts
            of={{
              File: made.name,
              Size: bytes(made.size),
              Holds: `${count(made.files, 'file')}, ${bytes(made.bytes)}`,
              'SHA-256': <code>{made.sha256}</code>,
            }}
          />
        </div>
      </Section>
    )}
  </Await>
);
