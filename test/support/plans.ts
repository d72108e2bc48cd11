const rowsIn = (node, table) =>
  (node['Relation Name'] === table
    ? (node['Actual Rows'] + (node['Rows Removed by Filter'] ?? 0)) * node['Actual Loops']
    : 0) + (node.Plans ?? []).reduce((total, child) => total + rowsIn(child, table), 0);

/** How many rows of the table a statement read, by its row from `explain (analyze, format json)`. */
export const rowsRead = (explained, table) => rowsIn(explained['QUERY PLAN'][0].Plan, table);
