// A disk that fails again while an interrupted restore is being settled.
import { testEveryFailure } from "../support/failing.js";

for (const name of ["recover --finish", "recover --undo"]) testEveryFailure(name, ["interrupted", "done"]);
