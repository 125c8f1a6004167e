#include <stdio.h>

#include "clear.comp.h"
#include "fill.frag.h"

int main(void) {
    printf("fill: %zu bytes of code, opacity at offset %u\n", sizeof FILL_FRAG_CODE, FILL_FRAG_UNIFORM_OPACITY_OFFSET);
    printf("clear: %zu bytes of code, SIMD%u\n", sizeof CLEAR_COMP_CODE, CLEAR_COMP_COMPUTE_SIMD);
    return 0;
}
