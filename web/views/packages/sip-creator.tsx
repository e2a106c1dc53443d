import { useState } from 'preact/hooks';
import { CONTENT_CATEGORIES } from '../../../lib/packages/validation/eark/vocabularies.js';
import { jobAddress } from '../../addresses.js';
import type { InputOf } from '../../api/client.js';
import { change } from '../../api/queries.js';
import { bytes, count } from '../../format.js';
import { DropZone, type Picked, PickedFiles, useUpload, withPicked } from '../../ui/files.js';
import { Field, Form, Select, type Values } from '../../ui/forms.js';
import { Section } from '../../ui/layout.js';
import type { AreaProps } from '../collection.js';
import { DescriptionFields, descriptionOf } from './description.js';

type Place = Pick<InputOf<'createSip'>['files'][0], 'role' | 'representation'>;
type Part = Place & { title: string; hint: string; files: Picked[] };

const representation = (number: number): Part => ({
  role: 'content',
  representation: `rep${number}`,
  title: number === 1 ? 'Content' : `Representation ${number}`,
  hint: number === 1 ? 'The records themselves.' : 'The same records in another form.',
  files: [],
});

const FIRST_PARTS: Part[] = [
  representation(1),
  { role: 'documentation', title: 'Documentation', hint: 'What explains them. Optional.', files: [] },
  { role: 'metadata', title: 'Metadata', hint: 'EAD or Dublin Core files. Optional.', files: [] },
];

/** The list of files goes in one request, whose body may have 1 MiB. An upload's id has at most 32 characters. */
const fitsOneRequest = (request: InputOf<'createSip'>) =>
  new Blob([JSON.stringify(request)]).size + request.files.length * 32 < 2 ** 20;

export function SipCreator({ collection: { name: collection } }: AreaProps) {
  const [parts, setParts] = useState(FIRST_PARTS);
  const { upload, bar, finish } = useUpload(collection);
  const all = parts.flatMap(({ files, role, representation: within }) =>
    files.map((picked) => ({ ...picked, role, representation: within })),
  );
  const update = (title: string, files: (before: Picked[]) => Picked[]) =>
    setParts((before) => before.map((part) => (part.title === title ? { ...part, files: files(part.files) } : part)));
  const contents = parts.filter(({ role }) => role === 'content');

  async function create(form: Values) {
    if (!contents.some(({ files }) => files.length > 0)) throw new Error('Add at least one file to the content.');
    const request = (uploads: string[]): InputOf<'createSip'> => ({
      collection,
      description: {
        ...Object.fromEntries(Object.entries(descriptionOf(form)).filter(([, value]) => value.length > 0)),
        title: form.text('title'),
      },
      submitter: form.text('submitter'),
      category: form.text('category'),
      agreement: form.optional('agreement'),
      parent: form.optional('parent'),
      ingest: form.text('then') === 'whole',
      files: all.map(({ file, ...place }, index) => ({
        ...place,
        file: { upload: uploads[index] ?? '' },
        modified: new Date(file.lastModified).toISOString(),
      })),
    });
    if (!fitsOneRequest(request([])))
      throw new Error(
        `${count(all.length, 'file')} are too many for this form. Pack them as a zip or tar file, and deposit that.`,
      );
    const job = await change('createSip', request(await upload(all.map(({ file }) => file))));
    finish(jobAddress(job.id));
  }

  return (
    <>
      <Section
        title="1. Add the files"
        lead="Names and folders are kept as they are."
        actions={
          <button
            type="button"
            onClick={() => setParts(parts.toSpliced(contents.length, 0, representation(contents.length + 1)))}
          >
            Add a representation
          </button>
        }
      >
        <div class="cards">
          {parts.map(({ title, hint, files }) => (
            <div key={title} class="card">
              <h3>
                {title} <small>{hint}</small>
              </h3>
              <DropZone into={title} onPick={(added) => update(title, (before) => withPicked(before, added))} />
              <PickedFiles label={title} files={files} onChange={(kept) => update(title, () => kept)} />
            </div>
          ))}
        </div>
      </Section>
      <Section title="2. Describe the package">
        <div class="card">
          <Form submit="Create the SIP" run={create}>
            <DescriptionFields />
            <Field
              name="submitter"
              label="Submitted by"
              required
              hint="The organisation or person that hands it over."
            />
            <Select
              name="category"
              label="Kind of content"
              initial="Mixed"
              options={Object.fromEntries(CONTENT_CATEGORIES.map((category) => [category, category]))}
            />
            <div class="pair">
              <Field name="agreement" label="Submission agreement" />
              <Field name="parent" label="Part of the package" />
            </div>
            <Select
              name="then"
              label="Then"
              hint="To ingest it task by task, download it and deposit it."
              options={{
                whole: 'Ingest it as an AIP',
                download: 'Only offer it for download',
              }}
            />
            <p class="quiet">
              {count(all.length, 'file')}, {bytes(all.reduce((sum, { file }) => sum + file.size, 0))}
            </p>
            {bar}
          </Form>
        </div>
      </Section>
    </>
  );
}
