import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Waiting } from '../figures/waiting.js';
import { may, type Permission } from '../roles.js';
import type { Session } from '../sessions.js';

/** What every part of a signed-in page may need. */
export type Visit = Omit<Session, 'token'> & {
  url: string;
  now: number;
  waiting: Waiting;
  isLive: boolean;
  /** Whether the operator's role may use the route at this URL. */
  allows: (method: 'GET' | 'POST', url: string) => boolean;
};

export const VisitContext = createContext<Visit | undefined>(undefined);

export function useVisit(): Visit {
  const visit = useContext(VisitContext);
  if (!visit) throw new Error('This part belongs on a page behind sign-in');
  return visit;
}

export const useMay = (permission: Permission): boolean => may(useVisit().operator.role, permission);

export const useMayAct = (): boolean => useMay('decide');

export const useMaySend = (action: string): boolean => useVisit().allows('POST', action);
