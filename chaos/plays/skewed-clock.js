// Loaded into one gateway process, whose wall clock then runs hours fast. Each SIGUSR2 makes it jump the other way.
const TrueDate = Date;
let skewMs = 3 * 60 * 60 * 1000;

process.on('SIGUSR2', () => {
  skewMs = -skewMs;
});

const now = () => TrueDate.now() + skewMs;

globalThis.Date = new Proxy(TrueDate, {
  construct: (target, parts, subclass) => Reflect.construct(target, parts.length > 0 ? parts : [now()], subclass),
  get: (target, name) => (name === 'now' ? now : Reflect.get(target, name)),
});
