/** What each role may do. A route names the permission that it needs: see site.tsx. */

const GRANTS = {
  /** Find and read transfers and cases. */
  read: ['support', 'finance', 'viewer', 'operator'],
  /** Providers' payloads, and document numbers. */
  documents: ['viewer', 'operator'],
  audit: ['viewer', 'operator'],
  /** Statements, balances, totals and exports. */
  read_books: ['finance', 'viewer', 'operator'],
  /** Import statements, and record float. */
  keep_books: ['finance', 'operator'],
  /** Everything else, including any action that can move money. */
  decide: ['operator'],
} satisfies Record<string, Role[]>;

/** If the identity provider gives someone several roles, they get the one that comes first here. */
export const ROLES = ['operator', 'finance', 'viewer', 'support'] as const;

export type Role = (typeof ROLES)[number];
export type Permission = keyof typeof GRANTS;

export const rolesWith = (permission: Permission): Role[] => GRANTS[permission];

export const may = (role: Role, permission: Permission): boolean => rolesWith(permission).includes(role);
