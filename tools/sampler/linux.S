// The entry point, system calls, and the two functions that compilers call unasked.
    .text
    .globl _start, cb_system_call, memset, memcpy

_start:
    mov x0, sp
    b cb_sampler_main

cb_system_call:
    mov w8, w5
    mov x5, xzr
    svc 0
    ret

memset:
    cbz x2, 1f
    sub x2, x2, 1
    strb w1, [x0, x2]
    b memset
1:  ret

memcpy:
    cbz x2, 1f
    sub x2, x2, 1
    ldrb w3, [x1, x2]
    strb w3, [x0, x2]
    b memcpy
1:  ret

    .section .note.GNU-stack, "", %progbits
