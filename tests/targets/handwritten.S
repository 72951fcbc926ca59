// Functions whose every instruction is known. handwritten.c calls them.
        .text
        .globl add_seven, sizeless, count_down

        .type add_seven, @function
add_seven:
        mov %rdi, %rax          // at 0
        add $7, %rax            // at 3
        ret                     // at 7
        .size add_seven, . - add_seven

        .type sizeless, @function
sizeless:
        lea (%rdi, %rdi), %rax
        ret

// Its first instruction runs once for each turn of the loop.
        .type count_down, @function
count_down:
        dec %rdi
        jg count_down
        mov %rsi, %rax
        ret
        .size count_down, . - count_down

        .section .note.GNU-stack, "", @progbits
