import type { ResultOf } from '../../api/client.js';
import { Field, TextArea, type Values } from '../../ui/forms.js';

type Description = NonNullable<ResultOf<'getPackage'>['description']>;

export const DescriptionFields = ({ initial }: { initial?: Description }) => (
  <>
    <Field name="title" label="Title" required defaultValue={initial?.title} />
    <TextArea name="description" label="Description" defaultValue={initial?.description} />
    <div class="pair">
      <Field name="date" label="Dates of the content" defaultValue={initial?.date} />
      <Field name="rights" label="Rights" defaultValue={initial?.rights} />
    </div>
    <div class="pair">
      <TextArea
        name="creator"
        label="Creators"
        rows={2}
        hint="One a line."
        defaultValue={initial?.creator?.join('\n')}
      />
      <TextArea
        name="subject"
        label="Subjects"
        rows={2}
        hint="One a line."
        defaultValue={initial?.subject?.join('\n')}
      />
    </div>
    <TextArea
      name="identifier"
      label="Catalogue identifiers"
      rows={1}
      hint="One a line."
      defaultValue={initial?.identifier?.join('\n')}
    />
  </>
);

/** What is left empty is given as empty, which in a correction removes it. */
export const descriptionOf = (form: Values): Required<Description> => ({
  title: form.text('title'),
  description: form.text('description'),
  date: form.text('date'),
  rights: form.text('rights'),
  creator: form.lines('creator'),
  subject: form.lines('subject'),
  identifier: form.lines('identifier'),
});
