/* Arrays of structs, declarations at the top, and both roots of a quadratic. */
#include <math.h>
#include <stdio.h>

typedef struct { double a, b, c; } Quadratic;
typedef struct { double x, y; } Point;

static void solve(const Quadratic *q, double *low, double *high)
{
	double d, root;

	d = q->b * q->b - 4.0 * q->a * q->c;
	if (d < 0)
		return;
	root = sqrt(d);
	*low = (-q->b - root) / (2.0 * q->a);
	*high = (-q->b + root) / (2.0 * q->a);
}

static double clamped(double a, double b, double c)
{
	double d = b * b - 4 * a * c;

	if (d < 0)
		d = 0;
	return (sqrt(d) - b) / (2 * a) + (sqrt(fmax(b * b - 4 * c, 0.0)) - b) / 2;
}

int main(void)
{
	Point far[40];
	double low = 0, high = 0, lows = 0, highs = 0, length = 0;
	int i;

	for (i = 0; i < 40; i++) {
		Quadratic q = {1.1 + i, (i % 2 ? 3.3e7 : -4.7e7) * (i + 1), 0.7};
		solve(&q, &low, &high);
		lows += fabs(1 / low);
		highs += fabs(1 / high);
		far[i].x = 3e180 * (i + 1);
		far[i].y = 1e179 * i;
	}
	for (i = 0; i < 40; i++)
		length += sqrt(far[i].x * far[i].x + far[i].y * far[i].y);
	printf("%.17g\n%.17g\n%.17g\n%.17g\n", lows, highs, length, clamped(1.1, 3e7, 0.3));
	return 0;
}
