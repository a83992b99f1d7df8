"""Bias, variance and optimism as a polynomial's degree rises. Writes polynomial_degree.png."""

import matplotlib.pyplot as plt
import numpy as np

import regpath as rp

rng = np.random.default_rng(0)
n, sigma = 50, 0.4
x = np.linspace(-1, 1, n)
truth = np.sin(4 * x)

samples = truth + sigma * rng.normal(size=(300, n))
paths = [rp.polynomial_path(x, y, max_degree=12) for y in samples]
fitted = np.array([path.predict(x) for path in paths])  # sample, row, degree

squared_bias = np.mean((fitted.mean(axis=0) - truth[:, None]) ** 2, axis=0)
variance = fitted.var(axis=0).mean(axis=0)
test = sigma**2 + squared_bias + variance
training = np.mean([path.deviance / n for path in paths], axis=0)
optimism = 2 * paths[0].df * sigma**2 / n

print("degree  bias^2  variance  training    test  test-training  2 df sigma^2/n")
for row in zip(
    range(13), squared_bias, variance, training, test, test - training, optimism, strict=True
):
    print("{:6} {:7.3f} {:9.3f} {:9.3f} {:7.3f} {:14.3f} {:15.3f}".format(*row))
print("Least test error at degree", test.argmin())
print("From one sample, PRESS chooses degree", paths[0].select("press").degree)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
left.plot(
    np.c_[squared_bias, variance, training, test], label=["bias²", "variance", "training", "test"]
)
left.set(xlabel="Degree", ylabel="Mean squared error")
left.legend()
paths[0].plot(criterion="press", ax=right)
figure.savefig("polynomial_degree.png")
