#version 330
void f(int i, float x) {
    int i; // error: already declared in this scope
    { float x = x; x++; }
    for (int j = 0; j < 2; j++) { int j; } // error: already declared in this scope
    j; // error: no variable called `j`
    while (bool going = x > 0.0) { if (going) continue; else break; }
    if (x) {} // error: expected a `bool`
    break; // error: must be in a loop or a `switch`
    switch (x) {} // error: needs an integer
    switch (1) {
        case 1: continue; // error: must be in a loop
        case 1: break; // error: already has this label
        case int(x): break; // error: needs a constant integer
        default: { case 2: break; } // error: directly inside a `switch`
    }
}
