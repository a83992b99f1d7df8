"""Shrinking ten unrelated means beats taking them as observed. Writes james_stein.png."""

import matplotlib.pyplot as plt
import numpy as np

import regpath as rp

p = 10
noise = np.random.default_rng(0).normal(size=(5000, p))
norms = np.linspace(0, 10, 21)
means = norms[:, None, None] * np.ones(p) / np.sqrt(p)
observed = means + noise  # norm, sample, coordinate

estimates = {
    "as observed": observed,
    "James-Stein": rp.james_stein(observed),
    "positive part": rp.james_stein(observed, positive_part=True),
}
figure, ax = plt.subplots(layout="constrained")
for name, estimate in estimates.items():
    risk = np.sum((estimate - means) ** 2, axis=2).mean(axis=1)
    print(f"{name:14} risk {risk[0]:5.2f} at the origin, {risk[-1]:5.2f} at distance 10")
    ax.plot(norms, risk, label=name)
ax.set(xlabel="Distance of the true means from the origin", ylabel="Expected squared error")
ax.legend()
figure.savefig("james_stein.png")
