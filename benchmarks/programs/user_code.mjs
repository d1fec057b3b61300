// The JavaScript target and scorer of the evalspec suites.

export const answer = (row) => row.answer;

export const namesOrder = (row, output) => output.answer.includes(row.order_id);
