#include "textflag.h"

// func columnLoop() uintptr
TEXT ·columnLoop(SB), NOSPLIT, $0-8
	LEAQ loop<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

// This one follows the System V convention. The seventh push aligns the stack.
TEXT loop<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BX
	PUSHQ BP
	PUSHQ R12
	PUSHQ R13
	PUSHQ R14
	PUSHQ R15
	PUSHQ AX
	MOVQ  DI, BX
	MOVQ  SI, R12
	MOVQ  DX, R13
	MOVQ  CX, R14
	MOVQ  R8, R15
	MOVQ  R9, BP

next:
	MOVSD    -8(R13)(R15*8), X0
	MOVSD    -8(R14)(R15*8), X1
	TESTQ    BP, BP
	JZ       double
	CVTSD2SS X0, X0
	CVTSD2SS X1, X1
	CALL     BX
	CVTSS2SD X0, X0
	JMP      store

double:
	CALL BX

store:
	MOVSD X0, -8(R12)(R15*8)
	DECQ  R15
	JNZ   next
	POPQ  AX
	POPQ  R15
	POPQ  R14
	POPQ  R13
	POPQ  R12
	POPQ  BP
	POPQ  BX
	RET
