import type { z } from 'zod';
import type { ProblemCode } from '../../domain/problem.js';

/** One call of the API. */
export type Endpoint = {
  method: 'get' | 'post';
  path: string;
  tag: 'Transfers' | 'Batches' | 'Events' | 'Providers';
  summary: string;
  description: string;
  query?: z.ZodType;
  body?: z.ZodType;
  /** The types of file that it takes in place of `body`. */
  files?: string[];
  reply: z.ZodType;
  /** The reply is a CSV file. */
  csv?: true;
  /** What it makes, for which it needs an idempotency key. */
  creates?: 'transfer' | 'batch';
  /** Its own problems, besides those that any call with an API key, an id, a query string or a body can have. */
  problems?: ProblemCode[];
};
