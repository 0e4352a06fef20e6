package dev.aeloop.lua.code;

/**
 * What an instruction does. {@code a}, {@code b} and {@code c} are its numbers, {@code [a]} is a
 * register, and B and C are each a register or a constant. A list is {@code b} registers; if {@code
 * b} is negative, it is {@code ~b} registers and then all values of the last call or {@code ...}.
 */
public enum Op {
    /** [a] = B. */
    MOVE,
    /** [a] = a new cell that holds B. A captured variable lives in a cell. */
    NEW_CELL,
    /** [a] = what the cell in [b] holds. */
    GET_CELL,
    /** The cell in [a] = B. */
    SET_CELL,
    /** [a] = upvalue b. */
    GET_UPVALUE,
    /** Upvalue a = B. */
    SET_UPVALUE,
    /** [a] = the global named B. */
    GET_GLOBAL,
    /** The global named B = C. */
    SET_GLOBAL,
    /** [a] = B indexed by C. */
    GET_INDEX,
    /** [a] indexed by B = C. */
    SET_INDEX,
    /** [a] = a table with room for b positions. */
    NEW_TABLE,
    /** Stores the list after [a] in the table [a], from position c on. */
    SET_LIST,
    /** [a] = B + C, and so on. */
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MODULO,
    POWER,
    /** [a] = -B, and so on. */
    NEGATE,
    NOT,
    LENGTH,
    /** [a] = the c registers from [b] on, joined. */
    CONCATENATE,
    /** Jumps to a. */
    JUMP,
    /** Jumps to a if B's truth equals the instruction's {@code sense}. */
    JUMP_IF,
    /** Jumps to a if B == C equals the instruction's {@code sense}; likewise the next two. */
    JUMP_IF_EQUAL,
    JUMP_IF_LESS,
    JUMP_IF_AT_MOST,
    /** Checks the start, limit and step from [b] on, and jumps to a. */
    FOR_PREPARE,
    /** Steps [b], and within the limit copies it to [b + 3] and jumps to a. */
    FOR_LOOP,
    /** Calls [a] with the list after it, and puts c results from [a] on. */
    CALL,
    /** Calls as {@link #CALL} does, but a Lua function replaces the caller's frame. */
    TAIL_CALL,
    /** Returns the list from [a] on. */
    RETURN,
    /** Puts c varargs from [a] on. */
    VARARGS,
    /** [a] = a table of the varargs, with their number as {@code n}. */
    VARARG_TABLE,
    /** [a] = a closure of the prototype B. */
    CLOSURE
}
