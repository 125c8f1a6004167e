GLISA ?= glisa
CFLAGS ?= -std=c11 -Wall -Wextra -Wpedantic -Werror
HEADERS := build/fill.frag.h build/clear.comp.h

build/main: main.c $(HEADERS)
	$(CC) $(CFLAGS) -Ibuild main.c -o $@

build/%.h: shaders/%
	$(GLISA) --emit c -MD -MP $< -o $@

-include $(HEADERS:=.d)
