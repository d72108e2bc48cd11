import { type ComponentChildren, createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { LONGEST_REASON, type Values } from '../forms.js';
import { useMaySend, useVisit } from './visit.js';

/** What the form held when it was refused. */
const Refused = createContext<Values | undefined>(undefined);

function useRefused(action: string): Values | undefined {
  const form = useVisit().notice?.form;
  return form?.action === action ? form.values : undefined;
}

export const Hidden = (fields: Record<string, string | undefined>) => (
  <>
    {Object.entries(fields).map(([name, value]) => (
      <input type="hidden" name={name} value={value} />
    ))}
  </>
);

type FormProps = {
  action: string;
  submit: string;
  look?: 'primary' | 'danger' | 'small';
  upload?: boolean;
  children?: ComponentChildren;
};

/** Renders nothing for an operator whose role may not send the form. */
export function Form({ action, submit, look, upload, children }: FormProps) {
  const { csrfToken, url, lastForm } = useVisit();
  const refused = useRefused(action);
  if (!useMaySend(action)) return null;
  return (
    <form
      class="action"
      method="post"
      action={action}
      data-typed={refused && ''}
      enctype={upload ? 'multipart/form-data' : undefined}
    >
      <Hidden csrf={csrfToken} back={url} after_form={lastForm ?? ''} />
      <Refused value={refused}>{children}</Refused>
      <button type="submit" class={look}>
        {submit}
      </button>
    </form>
  );
}

/** The filter form of the page at `action`. If the filters were refused, the fields keep what was typed. */
export const Filters = ({ action, children }: Pick<FormProps, 'action' | 'children'>) => (
  <form class="filters" action={action}>
    <Refused value={useRefused(action)}>{children}</Refused>
  </form>
);

/** A form that stays hidden until its title is clicked. It starts open if it has just been refused. */
export function FoldedForm({ title, ...form }: FormProps & { title: string }) {
  const refused = useRefused(form.action);
  if (!useMaySend(form.action)) return null;
  return (
    <details class="fold" open={refused !== undefined}>
      <summary>{title}</summary>
      <Form {...form} />
    </details>
  );
}

type FieldProps = { name: string; label: string; hint?: string; value?: string | undefined };

const useValue = ({ name, value }: Omit<FieldProps, 'label'>) => {
  const refused = useContext(Refused);
  return refused ? refused[name] : value;
};

export const Labelled = ({ label, hint, children }: Omit<FieldProps, 'name'> & { children: ComponentChildren }) => (
  <label class="field">
    <span>{label}</span>
    {children}
    {hint && <small>{hint}</small>}
  </label>
);

export function Field(field: FieldProps & { kind?: 'amount' | 'date'; required?: boolean }) {
  const { name, kind, required } = field;
  const shared = { name, required, value: useValue(field), autocomplete: 'off' };
  return (
    <Labelled {...field}>
      {kind === 'date' ? <input type="date" {...shared} /> : <input inputmode={kind && 'decimal'} {...shared} />}
    </Labelled>
  );
}

export const optionsOf = (values: Iterable<string>, label: (value: string) => string = String): [string, string][] =>
  [...values].map((value) => [value, label(value)]);

export const anyOf = (...given: Parameters<typeof optionsOf>): [string, string][] => [
  ['', 'Any'],
  ...optionsOf(...given),
];

export function Select(field: FieldProps & { options: [value: string, label: string][]; required?: boolean }) {
  const chosen = useValue(field);
  return (
    <Labelled {...field}>
      <select name={field.name} required={field.required}>
        {field.options.map(([value, label]) => (
          <option value={value} selected={value === chosen}>
            {label}
          </option>
        ))}
      </select>
    </Labelled>
  );
}

export function ZoneSelect({ label, value }: { label: string; value: string }) {
  const zones = [...new Set(['UTC', value, ...Intl.supportedValuesOf('timeZone')])];
  return <Select name="timeZone" label={label} value={value} options={optionsOf(zones)} />;
}

export const CodeField = () => (
  <Labelled label="Code from your authenticator">
    <input name="one_time_code" inputmode="numeric" autocomplete="one-time-code" maxlength={7} required />
  </Labelled>
);

export const Reason = () => (
  <Labelled label="Reason" hint="It stays in the audit log for good, so leave out customers' names and numbers.">
    <textarea name="reason" rows={2} minlength={3} maxlength={LONGEST_REASON} required>
      {useValue({ name: 'reason' })}
    </textarea>
  </Labelled>
);

export const Tick = ({ name, label, required }: FieldProps & { required?: boolean }) => (
  <label class="tick">
    <input type="checkbox" name={name} required={required} checked={useValue({ name }) !== undefined} />
    <span>{label}</span>
  </label>
);

/** A control in a table's row, where the column's heading is its visible label. */
export function RowInput({ name, label, hint, type }: FieldProps & { type?: 'checkbox' }) {
  const value = useValue({ name });
  return type ? (
    <input type="checkbox" name={name} aria-label={label} checked={value !== undefined} />
  ) : (
    <input name={name} aria-label={label} value={value} autocomplete="off" maxlength={100} placeholder={hint} />
  );
}
