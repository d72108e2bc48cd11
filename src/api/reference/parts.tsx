/** The pieces of the reference page: text, samples, and the fields of a schema. */
import type { ComponentChildren } from 'preact';
import { nameIn, type Schema } from '../contract/components.js';

/** All the Markdown that the document uses within a paragraph: code and bold. */
function inline(text: string) {
  return text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((part) => {
    if (part.startsWith('`')) return <code>{part.slice(1, -1)}</code>;
    return part.startsWith('**') ? <strong>{part.slice(2, -2)}</strong> : part;
  });
}

export const Prose = ({ text }: { text: string | undefined }) => (
  <>
    {text?.split('\n\n').map((paragraph) => (
      <p>{inline(paragraph)}</p>
    ))}
  </>
);

export const Sample = ({ title, text }: { title: string; text: string }) => (
  <figure>
    <figcaption>{title}</figcaption>
    <pre>{text}</pre>
  </figure>
);

type SectionProps = { id: string; samples?: ComponentChildren; children: ComponentChildren };

export const Section = ({ id, samples, children }: SectionProps) => (
  <section id={id}>
    <div class="stack">{children}</div>
    <div class="stack samples">{samples}</div>
  </section>
);

export function TypeName({ schema }: { schema: Schema }): ComponentChildren {
  const { $ref, anyOf, items, format, type = [] } = schema;
  if ($ref) return <a href={`#${nameIn($ref)}`}>{nameIn($ref)}</a>;
  if (anyOf) return anyOf.map((one, index) => [index > 0 && ' or ', <TypeName schema={one} />]);
  if (items) return ['list of ', <TypeName schema={items} />];
  return format ?? [type].flat().join(' or ');
}

const wordsIn = (schema: Schema) => schema.enum ?? schema['x-extensible-enum'];

export function Words({ schema }: { schema: Schema }) {
  const words = wordsIn(schema);
  const meanings = schema['x-enum-descriptions'];
  if (!words) return null;
  if (!meanings) return <Prose text={`One of ${words.map((word) => `\`${word}\``).join(', ')}.`} />;
  return (
    <ul>
      {words.map((word, index) => (
        <li>{inline(`\`${word}\` ${meanings[index]}`)}</li>
      ))}
      {!schema.enum && (
        <li>
          <small>A later version can add others.</small>
        </li>
      )}
    </ul>
  );
}

type FieldProps = { name: string; schema: Schema; note?: string | false | undefined };

export function Field({ name, schema, note }: FieldProps) {
  const nested = schema.items ?? schema;
  return (
    <div>
      <dt>
        <code>{name}</code>
        <small>
          <TypeName schema={schema} />
          {schema.maxLength && `, up to ${schema.maxLength} characters`}
          {schema.default !== undefined && `, by default ${JSON.stringify(schema.default)}`}
        </small>
        {note && <small class={note}>{note}</small>}
      </dt>
      <dd>
        <Prose text={schema.description} />
        <Words schema={schema} />
        {nested.properties && (
          <details>
            <summary>Its fields</summary>
            <Fields schema={nested} />
          </details>
        )}
      </dd>
    </div>
  );
}

/** Lists a schema's fields. In a request it marks the required ones, and in a reply those that can be absent. */
export function Fields({ schema, inRequest }: { schema: Schema; inRequest?: boolean }) {
  const noteOn = (name: string) =>
    schema.required?.includes(name) ? inRequest && 'required' : !inRequest && 'optional';
  return (
    <dl>
      {Object.entries(schema.properties ?? {}).map(([name, field]) => (
        <Field name={name} schema={field} note={noteOn(name)} />
      ))}
    </dl>
  );
}
