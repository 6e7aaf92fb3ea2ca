// A disk that fails during a restore or its undo.
import { testEveryFailure } from "../support/failing.js";

for (const name of ["restore", "undo"]) testEveryFailure(name, ["refused", "interrupted", "done"]);
